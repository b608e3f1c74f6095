// Times one row of peers/compare.py, which gives it as JSON, and prints a JSON line. For example:
//
//   time_network '{"model": "resnet18", "work": "step", "batch": 16, "profile": true}'
//
// With a "folder", it leaves its weights, inputs and results there, for PyTorch to check.
#include <fstream>

#include "described_network.hpp"
#include "lockstep/io/safetensors.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/runtime/gradient_check.hpp"

using namespace bench;

namespace {

using Cpu = cpu::Backend;

double status_mib(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size() + 1)) / 1024;
  }
  throw Error("/proc/self/status has no {}", field);
}

/// The median of three runs or more.
double median_seconds(const Json& job, const std::function<void()>& run) {
  std::vector<double> times;
  double total = 0;
  while (total < job.value("seconds", 1.0) || times.size() < 3) {
    const auto start = std::chrono::steady_clock::now();
    run();
    total += times.emplace_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Independent multiply-adds on every core.
double peak_flops(const Json& job) {
  constexpr int chains = 12, rounds = 1 << 18, tasks = 256;
  cpu::Threads threads(usable_cores());
  std::vector<float> results(tasks, 0.5F);
  const auto work = [&](Index task, int /*worker*/) {
    const cpu::Vector factor = results.data()[task];
    cpu::Vector sums[chains], total{};
    LOCKSTEP_UNROLL
    for (int k = 0; k < chains; ++k) sums[k] = static_cast<float>(k);
    for (int round = 0; round < rounds; ++round) {
      LOCKSTEP_UNROLL
      for (cpu::Vector& chain : sums) chain = multiply_add(factor, factor, chain);
    }
    LOCKSTEP_UNROLL
    for (const cpu::Vector& chain : sums) total += chain;
    results.data()[task] = 1 / sum(total) + 0.5F;
  };
  return 2.0 * chains * rounds * tasks * cpu::Vector::width / median_seconds(job, [&] { threads.run(tasks, work); });
}

template <class T>
std::vector<T> generate(Index count, auto value) {
  std::vector<T> values(static_cast<std::size_t>(count));
  for (Index i = 0; T & element : values) element = static_cast<T>(value(i++));
  return values;
}

float noise(Index i, std::uint64_t stream) { return static_cast<float>(4 * Random(stream).uniform(i) - 2); }

Recipe make_recipe(const Json& job) {
  const auto with = [name = job.value("optimizer", "Adam")](const auto& loss) {
    constexpr double rate = 1e-4;
    if (name == "SGD") return Recipe::of(loss, SGD{.learning_rate = 1, .momentum = 0.9});
    if (name == "AdamW") return Recipe::of(loss, AdamW{.learning_rate = rate});
    if (name == "Adagrad") return Recipe::of(loss, AdaGrad{.learning_rate = rate});
    return Recipe::of(loss, Adam{.learning_rate = rate});
  };
  const std::string loss = job.value("loss", "softmax");
  return loss == "softmax"  ? with(SoftmaxCrossEntropy{})
         : loss == "binary" ? with(MultiLabelCrossEntropy{})
                            : with(MeanSquaredError{});
}

class Workload {
 public:
  explicit Workload(const Json& job)
      : job_(job), work_(job.at("work")), device_{job.value("threads", 0)}, graph_(build_network(job)) {
    const Dims dims =
        std::ranges::find_if(graph_.nodes, &graph::Node::as<ops::Input>)->output.shape.with_front(job.at("batch"));
    if (job.contains("ids")) {
      ids_ = generate<int>(dims.size(), [&](Index i) { return Random(1).below(i, job.at("ids")); });
      inputs_.add(ids_.data(), dims);
    } else {
      samples_ = allocate_host(bytes_of<float>(dims.size()));
      for (Index i = 0; i < dims.size(); ++i) samples_.data<float>()[i] = noise(i, 1);
      inputs_.add(samples_.data<float>(), dims);
    }
    if (work_ != "step") return;
    request_.inputs = inputs_;
    const Dims output = graph_.output().sample_shape().with_front(inputs_.batch);
    if (job.value("loss", "softmax") == "softmax") {
      labels_ = generate<int>(output.positions(), [&](Index i) { return Random(2).below(i, output.channels()); });
      request_.add({labels_.data(), output.without_back()});
    } else {
      targets_ = generate<float>(output.size(), [](Index i) { return Random(2).uniform(i); });
      request_.add({targets_.data(), output});
    }
  }

  Json time() const {
    if (work_ == "start") return time(nullptr, [&] { predict(*make_executor(make_model())); });
    const Model model = make_model();
    const std::filesystem::path file = job_.value("folder", ".") + "/weights.safetensors";
    if (work_ == "save" || work_ == "load") save(file, model, model.weights->read());
    if (work_ == "save") return time(nullptr, [&] { save(file, model, model.weights->read()); });
    if (work_ == "load") return time(nullptr, [&] { load_weights(file, *model.weights, {}); });
    if (work_ == "step") {
      const auto learner = make_learner(device_, model, make_recipe(job_), {});
      return time(&learner->predictions(), [&] { step(*learner); });
    }
    const auto executor = make_executor(model);
    if (work_ == "inference") return time(executor.get(), [&] { predict(*executor); });
    if (work_ != "forward" && work_ != "passes") throw Error("there is no work {}", work_);
    const Buffer gradients = allocate_host(bytes_of<float>(graph_.layout.changing));
    Program<Cpu>& program = executor->program({inputs_.batch, inputs_.shapes, mode()});
    return time(executor.get(), [&] {
      executor->prepare(program, inputs_, {}, 0, gradients.data<float>());
      program.forward();
      program.backward([](const auto&... /*unused*/) {});
    });
  }

  /// The two libraries draw different masks, so this turns dropout off.
  void leave_results(const std::filesystem::path& folder) {
    for (graph::Node& node : graph_.nodes) {
      if (node.as<ops::Dropout>()) node.operation = ops::Dropout{.rate = 0};
      if (node.as<ops::DropRow>()) node.operation = ops::DropRow{.rate = 0};
    }
    const Model model = make_model();
    save(folder / "weights.safetensors", model, model.weights->read());
    std::vector<safetensors::Source> results;
    const auto leave = [&](const char* name, const auto& values) {
      results.push_back({name, {std::ssize(values)}, false, [values](float* out) { std::ranges::copy(values, out); }});
    };
    const auto leave_gradients = [&](const auto& gradients) {
      std::vector<float> flat(static_cast<std::size_t>(graph_.layout.size));
      std::ranges::copy(gradients, flat.begin());
      save(folder / "gradients.safetensors", model, flat.data());
    };
    const std::span samples(samples_.data<float>(), static_cast<std::size_t>(samples_.bytes()) / sizeof(float));
    ids_.empty() ? leave("input", samples) : leave("input", ids_);
    if (work_ == "step") {
      const auto learner = make_learner(device_, model, make_recipe(job_), {});
      labels_.empty() ? leave("targets", targets_) : leave("targets", labels_);
      leave("loss", std::vector{step(*learner)});
      leave_gradients(learner->gradients());
      if (job_.contains("optimizer")) save(folder / "updated.safetensors", model, model.weights->read());
    } else if (work_ == "passes") {
      const auto upstream = [](Index i) { return noise(i, 3); };
      const Derivatives found = differentiate(*make_executor(model), inputs_, upstream, mode());
      leave("upstream", generate<float>(std::ssize(found.output), upstream));
      leave("output", found.output);
      leave("input_gradient", found.inputs.at(0));
      leave_gradients(found.variables);
    } else {
      leave("output", predict(*make_executor(model)));
    }
    safetensors::write(folder / "results.safetensors", results, {});
  }

 private:
  static void save(const std::filesystem::path& path, const Model& model, const float* flat) {
    save_variables(path, stored_variables(*model.weights, flat));
  }

  Model make_model() const {
    return {.build = [this](std::span<const Dims> /*shapes*/) { return graph_; },
            .weights = std::make_shared<Weights>(graph_, 0, Initializer{})};
  }
  std::unique_ptr<Executor<Cpu>> make_executor(const Model& model) const {
    return std::make_unique<Executor<Cpu>>(device_, model, KernelMakers<Cpu>{});
  }

  Mode mode() const {
    if (work_ != "passes") return Mode::inference;
    return job_.value("input_gradient", true) ? Mode::differentiation : Mode::training;
  }

  float step(Learner& learner) const { return learner.step(request_); }
  std::vector<float> predict(Predictions& predictions) const {
    std::vector<float> output(static_cast<std::size_t>(predictions.output_dims(inputs_, {}).size()));
    predictions.predict(inputs_, {}, output.data());
    return output;
  }

  Json time(Predictions* predictions, const std::function<void()>& run) const {
    run();
    if (predictions) predictions->take_profiles();
    Json result{{"seconds", median_seconds(job_, run)}, {"flops", 0}};
    result["peak_mib"] = status_mib("VmHWM") - status_mib("RssFile");
    if (!predictions) return result;
    const Profile profile = predictions->take_profiles().at(0);
    if (job_.value("profile", false)) fmt::print(stderr, "{}", to_string(profile));
    for (const KernelProfile& kernel : profile.kernels) result["flops"] = result["flops"].get<double>() + kernel.flops;
    return result;
  }

  const Json& job_;
  std::string work_;
  CpuDevice device_;
  graph::Graph graph_;
  Buffer samples_;
  std::vector<int> ids_, labels_;
  std::vector<float> targets_;
  Inputs inputs_;
  StepRequest request_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("usage: time_network JSON");
  const Json job = Json::parse(argv[1]);
  if (job.at("work") == "peak") {
    fmt::print("{}\n", Json{{"flops", peak_flops(job)}}.dump());
    return 0;
  }
  Workload workload(job);
  fmt::print("{}\n", workload.time().dump());
  if (job.contains("folder")) workload.leave_results(job.at("folder").get<std::string>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "time_network: %s\n", error.what());
  return 1;
}
