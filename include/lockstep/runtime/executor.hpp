// Runs a model on a back end: it keeps the programs, their one arena, and the variables' copy.
#pragma once

#include <list>

#include "lockstep/core/memory_limit.hpp"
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
  Sharers sharers{};
  /// For training: adds the nodes of the losses to a graph, given the samples that they see and the padded inputs, and
  /// makes their results its outputs.
  std::function<graph::Graph(graph::Graph, Index, unsigned)> with_losses{};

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
    const Index room = backend.capacity(held + weights.allocated_bytes() + arena_.bytes(), sharers);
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
               typename B::Real* gradients = nullptr, Collective* collective = nullptr) {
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
                  .collective = collective},
                 std::exchange(last_run_, &program) == &program);
    int item = ops::max_losses;  // those before are for the targets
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
    if (!state.empty() && state.data() != carried_)
      backend.copy(state.data(), carried_, bytes_of<float>(std::ssize(state)));
  }

  /// Throws for whatever is wrong with the inputs. Returns the extents of one sample of each of the network's outputs.
  const std::vector<Dims>& admit(const Inputs& inputs, Mode mode = Mode::inference) {
    Admitted& last = admitted_[mode == Mode::inference ? 0 : 1];
    if (inputs.shapes != last.shapes || inputs.padded() != last.padded) {
      graph::Graph graph = model.graph(inputs.shapes);
      std::vector<Dims> outputs;
      outputs.reserve(graph.outputs.size());
      for (const graph::Value& output : graph.outputs) outputs.push_back(output.sample_shape());
      if (mode != Mode::inference && with_losses) graph = with_losses(std::move(graph), 1, inputs.padded());
      last = Admitted{inputs.shapes, inputs.padded(), outputs, InputRules(std::move(graph), inputs.padded())};
    }
    last.rules.admit(inputs, [&](const void* data) { return backend.host_can_read(data); });
    for (int k = 0; k < inputs.count; ++k) {
      const Normalisation* own = normalisation_for(inputs, k);
      if (!own || !own->per_frame || backend.host_can_read(inputs.sources[k].data)) continue;
      throw Error("input {} must be standardised frame by frame: give bytes in the host's memory, or Pixels", k);
    }
    return last.outputs;
  }

  Dims output_dims(const Inputs& inputs, std::string_view layer, std::size_t output = 0) override {
    return inference(inputs, layer).output_dims(output);
  }

  void predict_all(const Inputs& inputs, std::string_view layer, std::span<float* const> outputs) override {
    Program<B>& run = prepare_inference(inputs, layer);
    if (outputs.size() > run.output_count())
      throw Error("the network has {} outputs, not {}", run.output_count(), outputs.size());
    backend.replay(run.recordings[0], [&] {
      run.forward();
      for (std::size_t k = 0; k < run.output_count(); ++k) {
        const auto output = run.output(k);
        convert(backend, output.values, output.floats, output.dims.size());
      }
    });
    backend.mark(0);
    for (std::size_t k = 0; k < outputs.size(); ++k)
      backend.copy(outputs[k], run.output(k).floats, bytes_of<float>(run.output_dims(k).size()));
    fetch_state(inputs);
  }

  void activations(const Inputs& inputs, const Visitor& visit) override {
    Inputs stateless = inputs;  // looking must not move a stream on
    stateless.state = nullptr;
    prepare_inference(stateless, {}).forward([&](const graph::NodeGroup& group, const Addresses<B>& at) {
      if (group.inputs.empty()) return;
      visit(group.last().name, download<float>(backend, at.output, group.output().elements(inputs.batch)));
    });
    backend.mark(0);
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

  /// What is known of the last inputs' shapes.
  struct Admitted {
    Array<Dims, ops::max_inputs> shapes{};
    unsigned padded = 0;
    std::vector<Dims> outputs{};
    InputRules rules{};
  };

  graph::Graph build(const ProgramKey& key) const {
    graph::Graph graph = model.graph(key.shapes);
    if (key.mode != Mode::inference && with_losses)
      return with_losses(std::move(graph), std::max(key.shared_batch, key.batch), key.padded);
    if (!key.output.empty()) graph.outputs = {graph::output_named(graph, key.output)};
    return graph;
  }

  Program<B>& inference(const Inputs& inputs, std::string_view layer) {
    admit(inputs);
    return program({inputs.batch, inputs.shapes, Mode::inference, inputs.padded(), std::string(layer)});
  }

  /// The weights' own normalisation, if they have one and input `k` is plain RGB bytes.
  const Normalisation* normalisation_for(const Inputs& inputs, int k) const {
    const std::optional<Normalisation>& own = model.weights->normalisation();
    return own && detail::ByteNormaliser::applies_to(inputs.sources[k], inputs.shapes[k]) ? &*own : nullptr;
  }

  Program<B>& prepare_inference(const Inputs& inputs, std::string_view layer) {
    Program<B>& run = inference(inputs, layer);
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
  Array<Admitted, 2> admitted_{};  // for inference, and for training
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
