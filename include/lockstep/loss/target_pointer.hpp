// A pointer to a batch's targets that remembers their element type, for code that is compiled without the loss.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <typeinfo>

#include "lockstep/core/error.hpp"

namespace lockstep {

/// Converts from any typed pointer, such as `labels.data()`, but not from `void*`.
class TargetPointer {
 public:
  TargetPointer() = default;
  TargetPointer(std::nullptr_t) {}
  template <class T>
    requires std::is_object_v<T>
  TargetPointer(const T* first) : data_(first), type_(&typeid(T)), name_(name_of<T>), element_bytes_(sizeof(T)) {}

  const void* data() const { return data_; }
  std::ptrdiff_t element_bytes() const { return element_bytes_; }

  /// Throws unless the elements are of the type that `Loss` takes.
  template <class Loss, class Target = typename Loss::Target>
  const Target* for_loss() const {
    if (type_ && *type_ != typeid(Target)) {
      throw Error("{} takes targets of type {}, not {}", Loss::name, name_of<Target>(), name_());
    }
    return static_cast<const Target*>(data_);
  }

  /// Targets of the same type at another address.
  TargetPointer moved_to(const void* data) const {
    TargetPointer moved = *this;
    moved.data_ = data;
    return moved;
  }
  TargetPointer advanced(std::ptrdiff_t elements) const {
    return moved_to(static_cast<const std::byte*>(data_) + elements * element_bytes_);
  }

 private:
  template <class T>
  static std::string name_of() {
    if (std::same_as<T, int>) return "int";
    if (std::same_as<T, float>) return "float";
    if (std::same_as<T, double>) return "double";
    if (!std::integral<T>) return typeid(T).name();
    return fmt::format("{}int{}_t", std::is_signed_v<T> ? "" : "u", 8 * sizeof(T));
  }

  const void* data_ = nullptr;
  const std::type_info* type_ = nullptr;
  std::string (*name_)() = nullptr;
  std::ptrdiff_t element_bytes_ = 0;
};

}  // namespace lockstep
