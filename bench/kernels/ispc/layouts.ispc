// Twins of kernels in chuchu/layouts.chuchu.

#include "kernels.h"

// A particle is four floats: x, y, vx and vy.
export void move_particles(f32 particles[], f32 gravity, f32 dt, usize n) {
    i32 whole = n - n % programCount;
    for (i32 first = 0; first < whole; first += programCount) {
        float x, y, vx, vy;
        aos_to_soa4(&particles[4 * first], &x, &y, &vx, &vy);
        vy -= gravity * dt;
        soa_to_aos4(x + vx * dt, y + vy * dt, vx, vy, &particles[4 * first]);
    }
    foreach (i = whole ... n) {
        particles[4 * i + 3] -= gravity * dt;
        particles[4 * i] += particles[4 * i + 2] * dt;
        particles[4 * i + 1] += particles[4 * i + 3] * dt;
    }
}

// Reads each frame as one word, whose low half is the left sample.
export void to_mono(i16 out[], const i32 frames[], usize n) {
    foreach (i = 0 ... n) out[i] = ((int32)(int16)frames[i] + (frames[i] >> 16)) / 2;
}
