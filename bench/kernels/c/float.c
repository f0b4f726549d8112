// The twins of chuchu/float.chuchu.

#include "kernels.h"

typedef struct {
    double x, y, z, vx, vy, vz, mass;
} Body;

void crossfade(float *restrict out, const float *from, const float *to, float position, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = from[i] * (1 - position) + to[i] * position;
}

void overdrive(float *restrict out, const float *samples, float gain, size_t n) {
    for (size_t i = 0; i < n; i++) {
        float x = samples[i] * gain;
        out[i] = x / (1 + fabsf(x));
    }
}

void biquad(float *restrict out, const float *samples, const float c[5], size_t n) {
    float z1 = 0, z2 = 0;
    for (size_t i = 0; i < n; i++) {
        float x = samples[i], y = c[0] * x + z1;
        z1 = c[1] * x - c[3] * y + z2;
        z2 = c[2] * x - c[4] * y;
        out[i] = y;
    }
}

Allocated standardise(const double *values, size_t n) {
    double *centred = malloc(n * sizeof *centred), total = 0, squares = 0;
    for (size_t i = 0; i < n; i++) total += values[i];
    for (size_t i = 0; i < n; i++) {
        centred[i] = values[i] - total / n;
        squares += centred[i] * centred[i];
    }
    double deviation = sqrt(squares / n);
    for (size_t i = 0; i < n; i++) centred[i] /= deviation;
    return (Allocated){centred, n};
}

void distances(double *restrict out, const double *x, const double *y, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = sqrt(x[i] * x[i] + y[i] * y[i]);
}

void diffuse(i64 width, i64 height, double *restrict next, const double *plate, double rate) {
    for (i64 y = 1; y < height - 1; y++) {
        for (i64 x = 1; x < width - 1; x++) {
            i64 at = y * width + x;
            double around = plate[at - 1] + plate[at + 1] + plate[at - width] + plate[at + width];
            next[at] = plate[at] + rate * (around - 4 * plate[at]);
        }
    }
}

Allocated float_product(i64 n, const double *a, const double *b) {
    double *c = calloc(n * n, sizeof *c);
    for (i64 i = 0; i < n; i++) {
        for (i64 k = 0; k < n; k++) {
            for (i64 j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
    }
    return (Allocated){c, n * n};
}

void n_body(Body *bodies, double dt, size_t n) {
    for (size_t i = 0; i < n; i++) {
        Body body = bodies[i];
        for (Body *other = bodies + i + 1; other < bodies + n; other++) {
            double dx = body.x - other->x, dy = body.y - other->y, dz = body.z - other->z;
            double squared = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = dt / (squared * sqrt(squared));
            body.vx -= dx * other->mass * pull;
            body.vy -= dy * other->mass * pull;
            body.vz -= dz * other->mass * pull;
            other->vx += dx * body.mass * pull;
            other->vy += dy * body.mass * pull;
            other->vz += dz * body.mass * pull;
        }
        body.x += dt * body.vx;
        body.y += dt * body.vy;
        body.z += dt * body.vz;
        bodies[i] = body;
    }
}
