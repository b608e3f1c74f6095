// Runs a model on a back end: it keeps the programs, their one arena, and the variables' copy.
#pragma once

#include <list>

#include "lockstep/runtime/byte_normaliser.hpp"
#include "lockstep/runtime/device_weights.hpp"
#include "lockstep/runtime/input_rules.hpp"
#include "lockstep/runtime/model.hpp"
#include "lockstep/runtime/program.hpp"

namespace lockstep {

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
    program.bind(arena_.data(),
                 {.values = weights.values(),
                  .rounded_values = weights.rounded(),
                  .version = model.weights->version(),
                  .gradients = gradients,
                  .state = this->state(),
                  .exchange = exchange},
                 std::exchange(last_run_, &program) == &program);
    int item = 1;  // the first is for the targets
    const auto stage = [&]<class T>(const T*& data, Index bytes) {
      if (data) data = static_cast<const T*>(backend.stage(slot, item, data, bytes));
      ++item;
    };
    for (int k = 0; k < inputs.count; ++k) {
      ops::InputSource& source = state.inputs[k] = inputs.sources[k];
      if (const Normalisation* own = normalisation_for(inputs, k)) {
        normalisers_[k].attach(source, inputs.shapes[k], inputs.batch, *own);
      }
      const Index size = inputs.batch * inputs.shapes[k].size();
      stage(source.data, source.is_bytes ? size : bytes_of<float>(size));
      stage(source.normalisation, bytes_of<Affine>(size / source.run * inputs.shapes[k].channels()));
      stage(source.lengths, bytes_of<Index>(inputs.batch));
    }
    const float* carried = carried_by(inputs).data();
    stage(carried, bytes_of<float>(std::ssize(carried_by(inputs))));
    state.carried = carried_ = const_cast<float*>(carried);
    backend.for_each(1, bodies::Assign<ops::StepState>{this->state(), state});
  }

  ops::StepState* state() const { return state_.data<ops::StepState>(); }

  /// Brings a `Streamed` batch's new state back from the device, which waits for the run.
  void fetch_state(const Inputs& inputs) {
    const std::span<float> state = carried_by(inputs);
    if (!B::on_host && !state.empty()) backend.copy(state.data(), carried_, bytes_of<float>(std::ssize(state)));
  }

  /// Throws for whatever is wrong with the inputs. Returns the output's extents.
  Dims admit(const Inputs& inputs) {
    if (inputs.shapes != last_shapes_) {
      const graph::Graph graph = model.graph(inputs.shapes);
      last_output_ = graph.output.sample_shape(), rules_ = InputRules(graph), last_shapes_ = inputs.shapes;
    }
    rules_.admit(inputs, [&](const void* data) { return backend.host_can_read(data); });
    for (int k = 0; k < inputs.count; ++k) {
      const Normalisation* own = normalisation_for(inputs, k);
      if (!own || !own->per_frame || backend.host_can_read(inputs.sources[k].data)) continue;
      throw Error("input {} must be standardised frame by frame: give bytes in the host's memory, or Pixels", k);
    }
    return last_output_.with_front(inputs.batch);
  }

  Dims output_dims(const Inputs& inputs, std::string_view layer) override {
    admit(inputs);
    return program({inputs.batch, inputs.shapes, Mode::inference, layer}).output_dims();
  }

  void predict(const Inputs& inputs, std::string_view layer, float* output) override {
    Program<B>& run = prepare_inference(inputs, layer);
    backend.replay(run.recordings[0], [&] {
      run.forward();
      convert(backend, run.output(), run.head(), run.output_size());
    });
    backend.mark(0);
    backend.copy(output, run.head(), bytes_of<float>(run.output_size()));
    fetch_state(inputs);
  }

  void activations(const Inputs& inputs, const Visitor& visit) override {
    Inputs stateless = inputs;  // looking must not move a stream on
    stateless.state = nullptr;
    prepare_inference(stateless, {}).forward([&](const graph::Step& step, const Addresses<B>& at) {
      if (step.last->inputs.empty()) return;
      visit(step.last->name, download<float>(at.output, inputs.batch * step.last->output.size()));
    });
    backend.mark(0);
  }

  /// A copy of an array of the device's, after all earlier work.
  template <class To, class From>
  std::vector<To> download(const From* from, Index size) {
    std::vector<From> values(static_cast<std::size_t>(size));
    backend.copy(values.data(), from, bytes_of<From>(size));
    if constexpr (std::same_as<To, From>) {
      return values;
    } else {
      std::vector<To> result(values.size());
      std::ranges::transform(values, result.begin(),
                             [](From x) { return static_cast<To>(static_cast<typename B::Real>(x)); });
      return result;
    }
  }

  std::vector<Profile> take_profiles() override {
    std::vector<Profile> profiles;
    for (Program<B>& program : programs_) {
      if (Profile profile = program.take_profile(); profile.runs > 0) profiles.push_back(std::move(profile));
    }
    return profiles;
  }

 private:
  static constexpr std::size_t max_programs = 32;

  graph::Graph build(const ProgramKey& key) const { return model.graph(key.shapes); }

  /// The weights' own normalisation, if they have one and input `k` is plain RGB bytes.
  const Normalisation* normalisation_for(const Inputs& inputs, int k) const {
    const std::optional<Normalisation>& own = model.weights->normalisation();
    return own && detail::ByteNormaliser::applies_to(inputs.sources[k], inputs.shapes[k]) ? &*own : nullptr;
  }

  Program<B>& prepare_inference(const Inputs& inputs, std::string_view layer) {
    admit(inputs);
    Program<B>& run = program({inputs.batch, inputs.shapes, Mode::inference, layer});
    backend.drain();  // every slot is free after this
    prepare(run, inputs, {}, 0);
    return run;
  }

  static std::span<float> carried_by(const Inputs& inputs) {
    if (!inputs.state || inputs.state->values.empty()) return {};
    const Index size = std::ssize(inputs.state->values) / inputs.state->batch;
    return {inputs.state->values.data() + inputs.first_state * size, static_cast<std::size_t>(inputs.batch * size)};
  }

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
  InputRules rules_;
  Array<detail::ByteNormaliser, ops::max_inputs> normalisers_{};
  float* carried_ = nullptr;  // where the last run left its state
  Buffer arena_, state_;
  const void* last_run_ = nullptr;
  std::list<Program<B>> programs_;  // the last used first
};

template <class Device>
std::unique_ptr<Predictions> make_predictions(const Device& device, const Model& model,
                                              const KernelMakers<typename Device::Backend>& makers) {
  return std::make_unique<Executor<typename Device::Backend>>(device, model, makers);
}

}  // namespace lockstep
