// Not for use outside core/value.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace reckon {

// Uninitialised room for `count` plain items, on the stack unless they are many.
template <typename T>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Scratch(size_t count) : far_(count > kNear ? new T[count] : nullptr) {}
  T* data() { return far_ ? far_.get() : reinterpret_cast<T*>(near_); }
  T& operator[](size_t index) { return data()[index]; }

 private:
  static constexpr size_t kNear = sizeof(T) == 1 ? 256 : 72;

  std::unique_ptr<T[]> far_;
  alignas(T) std::byte near_[kNear * sizeof(T)];
};

}  // namespace reckon
