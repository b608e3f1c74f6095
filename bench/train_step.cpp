// Times the training step (forward, loss, backward, Adam) of one model, and prints a JSON line.
#include <sys/resource.h>

#include <CLI/CLI.hpp>

#include "lockstep/lockstep.hpp"
#include "step_timing.hpp"
#ifdef LOCKSTEP_WITH_MPI
#include "lockstep/mpi.hpp"
#endif

using namespace bench;

static Index peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return Index{usage.ru_maxrss} * 1024;
}

template <class Net>
static Trainer<Net> make_trainer(Net& net, int threads, int replicas) {
#ifdef LOCKSTEP_WITH_MPI
  if (Launcher{}.ranks > 1)
    return Parallel<MPIAllReduce, Dynamic>::wrap(net, SoftmaxCrossEntropy{}, optimizer, {replicas});
#endif
  if (replicas == 1 && Launcher{}.ranks == 1) return {net, SoftmaxCrossEntropy{}, optimizer, CpuDevice{threads}};
  return Parallel<ThreadAllReduce, Dynamic>::wrap(net, SoftmaxCrossEntropy{}, optimizer, {replicas});
}

static StepTiming time_on_cpu(const std::string& model, int steps, int threads, int replicas) {
  return with_any_model(model, [&]<class Net>(std::type_identity<Net>, Index batch, Index /*gpu_batch*/) {
    const Index program = peak_resident_bytes();
    Net net;
    const RandomBatch<Net> data(batch * replicas);
    Trainer<Net> trainer = make_trainer(net, threads, replicas);
    StepTiming timing = time_steps(trainer, data.samples, data.labels, 1, steps);
    timing.batch *= Launcher{}.ranks;
    timing.peak_bytes = peak_resident_bytes() - program;
    return timing;
  });
}

int main(int argc, char** argv) try {
  std::string model, device = "cpu";
  int steps = 0, threads = 0, replicas = 1;
  CLI::App app("Times one model's training step");
  app.add_option("model", model,
                 "c3d, c3d-small, conv-lstm, unet, cifar10, x3d-s, slowfast-r50, mvit-v2-s, videomae-small, vit-small, "
                 "dinov2-small, convnext-tiny, mobilenetv3, tsm-resnet50 or unet3d")
      ->required();
  app.add_option("--device", device, "cpu is float32, cuda is bfloat16")->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--steps", steps, "Default: 5 on the CPU, 50 on a GPU")->check(CLI::PositiveNumber);
  app.add_option("--threads", threads, "Default: all cores")->check(CLI::PositiveNumber);
  app.add_option("--replicas", replicas, "CPU replicas in each process, each with the model's batch")
      ->check(CLI::PositiveNumber)
      ->excludes("--threads");
  CLI11_PARSE(app, argc, argv);

  StepTiming timing;
  if (device == "cpu") {
    timing = time_on_cpu(model, steps > 0 ? steps : 5, threads, replicas);
  } else {
    if (replicas > 1) throw Error("--replicas is for the CPU");
#ifdef LOCKSTEP_WITH_CUDA
    timing = time_on_gpu(model, steps > 0 ? steps : 50);
#else
    throw Error("this program was built without CUDA");
#endif
  }
  if (Launcher{}.rank > 0) return 0;
  fmt::print(R"({{"model": "{}", "mode": "lockstep", "device": "{}", "batch": {}, "parameters": {}, )"
             R"("step_seconds": {:.6f}, "peak_mib": {}, "loss": {:.4f}}})"
             "\n",
             model, device, timing.batch, timing.parameters, timing.seconds, timing.peak_bytes >> 20, timing.loss);
} catch (const std::exception& error) {
  std::fprintf(stderr, "train_step: %s\n", error.what());
  return 1;
}
