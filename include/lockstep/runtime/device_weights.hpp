// A back end's view of a network's variables: the host's own where it can use them, else a copy.
#pragma once

#include "lockstep/runtime/kernel.hpp"
#include "lockstep/runtime/kernels/arrays.hpp"
#include "lockstep/weights/weights.hpp"

namespace lockstep {

template <class B>
class DeviceWeights final : WeightHolder {
  using Real = typename B::Real;
  using Stored = typename B::Activation;
  static constexpr bool shares = B::shares_host_memory && std::same_as<Real, float>;
  static constexpr bool rounds = !std::same_as<Stored, Real>;

 public:
  DeviceWeights(B& backend, std::shared_ptr<Weights> host) : backend_(backend), host_(std::move(host)) {}
  ~DeviceWeights() { host_->release(*this); }
  DeviceWeights(const DeviceWeights&) = delete;
  DeviceWeights& operator=(const DeviceWeights&) = delete;

  Index bytes() const { return bytes_of<Real>(size()) + (rounds ? bytes_of<Stored>(size()) : 0); }
  Index allocated_bytes() const { return shares || values_ ? bytes() : 0; }
  Real* values() const { return values_; }
  Stored* rounded() const { return rounds ? rounded_.data<Stored>() : reinterpret_cast<Stored*>(values_); }

  /// Makes the values current.
  void refresh() {
    if (version_ == host_->version()) return;
    const float* host = host_->read();
    if constexpr (shares) {
      values_ = const_cast<float*>(host);
    } else {
      if (!values_) {
        if (rounds) rounded_ = backend_.allocate(bytes_of<Stored>(size()));
        copy_ = backend_.allocate(bytes_of<Real>(size()));
        values_ = copy_.data<Real>();
      }
      if constexpr (std::same_as<Real, float>) {
        backend_.copy(values_, host, bytes_of<float>(size()));
      } else {
        backend_.copy(values_, std::vector<Real>(host, host + size()).data(), bytes_of<Real>(size()));
      }
      if constexpr (rounds) convert(backend_, values_, rounded(), size());
    }
    version_ = host_->version();
  }

  /// Says that the back end has changed the values.
  void changed() {
    shares ? void(host_->write()) : host_->changed_by(*this);
    version_ = host_->version();
  }

 private:
  Index size() const { return host_->layout().size; }

  void fetch(float* host) override {
    const Index changing = host_->layout().changing;
    if constexpr (std::same_as<Real, float>) {
      backend_.copy(host, values_, bytes_of<float>(changing));
    } else {
      std::ranges::copy(download<float>(backend_, values_, changing), host);
    }
  }

  B& backend_;
  std::shared_ptr<Weights> host_;
  Buffer copy_, rounded_;
  Real* values_ = nullptr;
  std::uint64_t version_ = 0;
};

}  // namespace lockstep
