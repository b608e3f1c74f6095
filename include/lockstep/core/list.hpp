// A growing array for constant evaluation.
#pragma once

namespace lockstep {

/// `std::vector` would do, but it costs so many steps that a deep network would pass Clang's limit on them.
template <class T>
class List {
 public:
  constexpr List() = default;
  constexpr ~List() { delete[] items_; }
  List(const List&) = delete;
  List& operator=(const List&) = delete;

  constexpr int size() const { return size_; }
  constexpr T* begin() const { return items_; }
  constexpr T* end() const { return items_ + size_; }
  constexpr T& operator[](int i) const { return items_[i]; }

  /// By value, since `item` may be one of the list's own.
  constexpr void push_back(T item) {
    if (size_ == capacity_) grow();
    items_[size_++] = item;
  }
  constexpr void truncate(int size) { size_ = size; }

 private:
  constexpr void grow() {
    capacity_ = 2 * capacity_ + 8;
    T* larger = new T[static_cast<unsigned>(capacity_)];
    for (int i = 0; i < size_; ++i) larger[i] = items_[i];
    delete[] items_;
    items_ = larger;
  }

  T* items_ = nullptr;
  int size_ = 0, capacity_ = 0;
};

}  // namespace lockstep
