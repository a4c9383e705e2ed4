// Runs a small convolutional network down a frame, a row at a time, so that its activations never leave the cache.
// lutbench/ops/rows/ compiles the program from a torch module, explains it, and mirrors these structures.
#pragma once
#include "blocks.h"
#include "matrix.h"

enum Operation : int64_t { READ, READ_MOVED, WRITE, MIX, SPREAD, FOLD, DOUBLE, ADD, SUBTRACT, MULTIPLY, DIVIDE, AFFINE, CLAMP, ABS, SOFTSIGN, SIGMOID };

// Where a channel is in a band's memory: a ring of `rows` whole rows, or with 0 rows just the current run.
struct RowChannel { int64_t offset, stride, rows; };

struct RowStep {
    Operation operation;
    int64_t first, inputs, outputs;  // channels[first] onwards are its inputs, and then its outputs
    int64_t plane;
    const float *weight, *bias;
    float p, q;
};

// Steps that work on the same row, which is `lag` rows behind the newest, on a grid `scale` times as coarse.
struct RowPass { int64_t first, steps, lag, scale; };

struct RowProgram {
    const RowPass* passes;
    const RowStep* steps;
    const RowChannel* channels;
    const Plane* planes;  // floats; the first is the motion
    float* memory;        // `band_floats` for each band, zero at first; it starts with a row that stays zero
    int64_t pass_count, height, width, bands, band_floats;
};

constexpr int MOST_CHANNELS = 1024;

template <class F>
INLINE void with_side(int64_t channels, F use) {
    if (channels == 16) use(std::integral_constant<int, 4>());
    else if (channels == 4) use(std::integral_constant<int, 2>());
    else use(std::integral_constant<int, 1>());
}

inline void run_step(const RowProgram& program, const RowStep& step, const Matrix& matrix, Inputs in, Outputs out, int64_t y, int64_t x, int count) {
    const int inputs = int(step.inputs), outputs = int(step.outputs), columns = int(divide_up(count, TILE)) * TILE;
    const Plane& plane = program.planes[step.plane];
    const Lanes p = splat(step.p), q = splat(step.q);
    auto each = [&](auto f) INLINED { each_value(in, inputs - outputs, out, outputs, columns, f); };
    switch (step.operation) {
        case READ: return with_side(outputs, [&](auto side) { read_blocks<side()>(plane, y, x, count, out); });
        case READ_MOVED: return with_side(outputs, [&](auto side) { read_moved_blocks<side()>(plane, program.planes[0], y, x, count, out); });
        case WRITE: return with_side(inputs, [&](auto side) { write_blocks<side()>(plane, y, x, count, in); });
        case MIX: return matrix(in, out, step.p, columns);
        case SPREAD: return spread(in, out, outputs, step.weight, step.bias, step.p, columns);
        case FOLD:
            for (int k = 0; k < 2 * inputs; ++k) deal<2>(in[k], out + 2 * k, count);
            return;
        case DOUBLE:
            for (int c = 0; c < inputs; ++c) {
                const float* twice[2] = {in[c], in[c]};
                collect<2>(twice, out[c], count / 2);
            }
            return;
        case ADD: return each([](Lanes a, Lanes b) INLINED { return a + b; });
        case SUBTRACT: return each([](Lanes a, Lanes b) INLINED { return a - b; });
        case MULTIPLY: return each([](Lanes a, Lanes b) INLINED { return a * b; });
        case DIVIDE: return each([](Lanes a, Lanes b) INLINED { return a / b; });
        case AFFINE: return each([=](Lanes a, Lanes) INLINED { return a * p + q; });
        case CLAMP: return each([=](Lanes a, Lanes) INLINED { return smaller(larger(a, p), q); });
        case ABS: return each([](Lanes a, Lanes) INLINED { return magnitude(a); });
        case SOFTSIGN: return each([](Lanes a, Lanes) INLINED { return a / (1 + magnitude(a)); });
        case SIGMOID: return each([](Lanes a, Lanes) INLINED { return sigmoid(a); });
    }
}

// A run's address, and how far it moves for each column, in halves.
struct Cursor { float* start; int64_t halves; };

// Row `y` of a pass. Only rows that are `kept` reach the frame; the others are a band's run-up.
inline void run_pass(const RowProgram& program, const RowPass& pass, const Matrix* matrices, float* memory, int64_t y, bool kept, std::vector<Cursor>& cursors) {
    const int64_t height = program.height / pass.scale, width = program.width / pass.scale;
    const RowStep* const steps = program.steps + pass.first;
    auto rows_read = [](const RowStep& step) { return step.operation == SPREAD ? 3 : step.operation == FOLD ? 2 : 1; };
    auto point = [&](const RowChannel& channel, int64_t row, int64_t halves) {
        if (!channel.rows) cursors.push_back({memory + channel.offset, 0});
        else cursors.push_back({memory + channel.offset + (channel.rows > 1 ? uint32_t(row) % uint32_t(channel.rows) : 0) * channel.stride, halves});
    };
    cursors.clear();
    for (const RowStep* step = steps; step < steps + pass.steps; ++step) {
        const RowChannel* channel = program.channels + step->first;
        for (int64_t c = 0; c < step->inputs; ++c, ++channel) {
            if (step->operation == FOLD) point(*channel, 2 * y, 4), point(*channel, 2 * y + 1, 4);
            else if (step->operation == DOUBLE) point(*channel, y / 2, 1);
            else if (step->operation != SPREAD) point(*channel, y, 2);
            else for (int64_t row = y - 1; row <= y + 1; ++row) row < 0 || row >= height ? cursors.push_back({memory + 16, 0}) : point(*channel, row, 2);
        }
        for (int64_t c = 0; c < step->outputs; ++c, ++channel) point(*channel, y, 2);
    }
    float* runs[MOST_CHANNELS];
    for (int64_t x = 0; x < width; x += RUN) {
        const int count = int(std::min<int64_t>(RUN, width - x));
        const Cursor* cursor = cursors.data();
        for (const RowStep* step = steps; step < steps + pass.steps; ++step) {
            const int64_t inputs = step->inputs * rows_read(*step);
            for (int64_t k = 0; k < inputs + step->outputs; ++k, ++cursor) runs[k] = cursor->start + cursor->halves * (x / 2);
            if (kept || step->operation != WRITE) run_step(program, *step, matrices[step - program.steps], runs, runs + inputs, y, x, count);
            // The column past the end is a 3x3 filter's padding.
            if (x + count == width) for (int64_t k = 0; k < step->outputs; ++k) runs[inputs + k][count] = 0;
        }
    }
}

inline void run_rows(const RowProgram& program, const Pool& pool) {
    const RowPass& last = program.passes[program.pass_count - 1];
    const int64_t last_lag = last.lag;
    std::vector<Matrix> matrices;
    for (const RowStep* step = program.steps; step < program.steps + last.first + last.steps; ++step)
        matrices.push_back(step->operation == MIX ? Matrix(step->weight, step->bias, int(step->inputs), int(step->outputs), step->q) : Matrix());
    each_task(pool, program.bands, [&](int64_t band) {
        const int64_t top = program.height * band / program.bands, bottom = program.height * (band + 1) / program.bands;
        std::vector<Cursor> cursors;
        for (int64_t newest = top - last_lag - 8; newest < bottom + last_lag; ++newest) {
            for (const RowPass* pass = program.passes; pass < program.passes + program.pass_count; ++pass) {
                // The network sees about as far up as down, so earlier passes start further above the band.
                const int64_t row = newest - pass->lag, first = std::max<int64_t>(0, top - (last_lag - pass->lag) - 8 * (pass != &last));
                if (row >= first && row < program.height && row % pass->scale == 0)
                    run_pass(program, *pass, matrices.data(), program.memory + band * program.band_floats, row / pass->scale, row >= top && row < bottom, cursors);
            }
        }
    });
}
