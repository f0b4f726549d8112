// The twins of chuchu/layouts.chuchu.

#include "kernels.h"

typedef struct {
    float x, y, vx, vy;
} Particle;

void upsample(u8 *restrict out, const u8 *row, size_t n) {
    for (size_t x = 0; x < n; x++) out[x] = row[x / 2];
}

void yuv_to_rgba(u8 *restrict out, const u8 *luma, const u8 *blue, const u8 *red, size_t n) {
    for (size_t x = 0; x < n; x++) {
        i32 y = 298 * (luma[x] - 16) + 128, u = blue[x / 2] - 128, v = red[x / 2] - 128;
        out[4 * x] = CLAMP((y + 409 * v) >> 8, 0, 255);
        out[4 * x + 1] = CLAMP((y - 100 * u - 208 * v) >> 8, 0, 255);
        out[4 * x + 2] = CLAMP((y + 516 * u) >> 8, 0, 255);
        out[4 * x + 3] = 255;
    }
}

void rgba_to_rgb(u8 *restrict out, const u8 *rgba, size_t n) {
    for (size_t pixel = 0; pixel < n / 4; pixel++) {
        for (int channel = 0; channel < 3; channel++) out[3 * pixel + channel] = rgba[4 * pixel + channel];
    }
}

void to_mono(i16 *restrict out, const i16 *stereo, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = (stereo[2 * i] + stereo[2 * i + 1]) / 2;
}

void pan(float *restrict stereo, const float *mono, float left, float right, size_t n) {
    for (size_t i = 0; i < n; i++) {
        stereo[2 * i] = mono[i] * left;
        stereo[2 * i + 1] = mono[i] * right;
    }
}

void move_particles(Particle *particles, float gravity, float dt, size_t n) {
    for (size_t i = 0; i < n; i++) {
        particles[i].vy -= gravity * dt;
        particles[i].x += particles[i].vx * dt;
        particles[i].y += particles[i].vy * dt;
    }
}
