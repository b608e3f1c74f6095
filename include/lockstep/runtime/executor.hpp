// Runs a model on a back end: it keeps the programs, their one arena, and the variables' copy.
#pragma once

#include <list>

#include "lockstep/runtime/device_weights.hpp"
#include "lockstep/runtime/model.hpp"
#include "lockstep/runtime/program.hpp"

namespace lockstep {

namespace bodies {
template <class T>
struct Assign {
  T* to;
  T value;
  constexpr void operator()(Index /*only*/) const { *to = value; }
};
}  // namespace bodies

template <Backend B>
class Executor final : public Predictions {
 public:
  Executor(const auto& device, Model model, KernelMakers<B> makers)
      : backend(device), model(std::move(model)), weights(backend, this->model.weights), makers_(std::move(makers)) {}
  ~Executor() override { backend.drain(); }

  B backend;
  Model model;
  DeviceWeights<B> weights;

  /// The memory that running `key` takes, with the `extra` that the caller adds. It allocates none of it.
  Index memory_bytes(const ProgramKey& key, Index extra) {
    return bytes_with(Program<B>(backend, makers_, build(key), key), extra);
  }

  /// The cached program for `key`. If it does not fit beside the caller's `extra` bytes, of which `held` are
  /// allocated already, the error names the largest batch that would.
  Program<B>& program(const ProgramKey& key, Index extra = 0, Index held = 0) {
    const auto found = std::ranges::find(programs_, key, &Program<B>::key);
    if (found != programs_.end()) {
      programs_.splice(programs_.begin(), programs_, found);
      return programs_.front();
    }
    if (key.batch < 1) throw Error("the batch is empty");
    std::list<Program<B>> fresh;
    const Index needed = bytes_with(fresh.emplace_back(backend, makers_, build(key), key), extra);
    const Index room = backend.capacity(held + weights.allocated_bytes() + arena_.bytes());
    if (needed > room) refuse(key, needed, room, extra);
    if (programs_.size() == max_programs) {
      backend.drain();
      programs_.pop_back();
    }
    programs_.splice(programs_.begin(), fresh);
    return programs_.front();
  }

  /// Makes the arena, the variables and the inputs ready for a run of `program` whose end will mark `slot`.
  void prepare(Program<B>& program, const Inputs& inputs, ops::StepState state, int slot,
               typename B::Real* gradients = nullptr, Exchange* exchange = nullptr) {
    if (program.arena_bytes() > arena_.bytes()) {
      backend.drain();
      arena_ = {};
      arena_ = backend.allocate(program.arena_bytes());
    }
    if (!state_.data()) state_ = backend.allocate(sizeof state);
    weights.refresh();
    program.bind(arena_.data(), {.values = weights.values(),
                                 .rounded_values = weights.rounded(),
                                 .gradients = gradients,
                                 .state = this->state(),
                                 .exchange = exchange});
    for (int k = 0; k < inputs.count; ++k) {
      ops::InputSource& source = state.inputs[k] = inputs.sources[k];
      const Index size = inputs.batch * inputs.shapes[k].size();
      source.data = backend.stage(slot, 2 * k + 1, source.data, source.is_bytes ? size : bytes_of<float>(size));
      if (!source.normalisation) continue;
      const Index bytes = bytes_of<Affine>(size / source.run * inputs.shapes[k].channels());
      source.normalisation = static_cast<const Affine*>(backend.stage(slot, 2 * k + 2, source.normalisation, bytes));
    }
    backend.for_each(1, bodies::Assign<ops::StepState>{this->state(), state});
  }

  ops::StepState* state() const { return state_.data<ops::StepState>(); }

  /// The output's extents for one sample of these extents.
  const Dims& sample_output(const Array<Dims, ops::max_inputs>& shapes) {
    if (shapes != last_shapes_) last_output_ = build({.shapes = shapes}).output.sample_shape(), last_shapes_ = shapes;
    return last_output_;
  }

  Dims output_dims(const Inputs& inputs, std::string_view layer) override {
    return program({inputs.batch, inputs.shapes, Mode::inference, layer}).output_dims();
  }

  void predict(const Inputs& inputs, std::string_view layer, float* output) override {
    Program<B>& run = program({inputs.batch, inputs.shapes, Mode::inference, layer});
    backend.drain();  // every slot is free after this
    prepare(run, inputs, {}, 0);
    backend.replay(run.recordings[0], [&] {
      run.forward();
      convert(backend, run.output(), run.head(), run.output_size());
    });
    backend.mark(0);
    backend.copy(output, run.head(), bytes_of<float>(run.output_size()));
  }

 private:
  static constexpr std::size_t max_programs = 32;

  graph::Graph build(const ProgramKey& key) const { return model.build({model.classes, key.shapes}); }

  Index bytes_with(const Program<B>& program, Index extra) const {
    Index elements = 0;
    for (const Dims& shape : program.key().shapes) elements += shape.rank() == 0 ? 0 : shape.size();
    return program.arena_bytes() + weights.bytes() + extra +
           B::staged_copies * bytes_of<float>(program.key().batch * elements);
  }

  [[noreturn]] void refuse(ProgramKey key, Index needed, Index room, Index extra) {
    const Index batch = key.batch;
    Index fits = 0;
    for (Index too_many = batch; too_many - fits > 1;) {
      key.batch = (fits + too_many) / 2;
      (memory_bytes(key, extra) <= room ? fits : too_many) = key.batch;
    }
    throw Error("a batch of {} needs {} bytes, but {} has room for {}; {}", batch, needed, backend.name(), room,
                fits == 0 ? "no batch fits" : fmt::format("the largest batch that fits is {}", fits));
  }

  KernelMakers<B> makers_;
  Array<Dims, ops::max_inputs> last_shapes_{};
  Dims last_output_;
  Buffer arena_, state_;
  std::list<Program<B>> programs_;  // the last used first
};

}  // namespace lockstep
