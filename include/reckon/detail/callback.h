#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

namespace reckon {

template <typename Signature>
class Callback;

// As std::function, but what holds a plain function can be declared constexpr.
template <typename R, typename... Arguments>
class Callback<R(Arguments...)> {
  using Plain = R (*)(Arguments...);
  using Closure = std::function<R(Arguments...)>;

 public:
  constexpr Callback() = default;
  constexpr Callback(std::nullptr_t /*none*/) {}
  constexpr Callback(Plain plain) : plain_(plain) {}

  template <std::invocable<Arguments...> F>
    requires(!std::same_as<F, Callback>)
  constexpr Callback(F function) {
    if constexpr (std::convertible_to<F, Plain>) {
      plain_ = function;
    } else {
      closure_ = new Closure(std::move(function));
    }
  }

  constexpr Callback(const Callback& other)
      : plain_(other.plain_), closure_(other.closure_ != nullptr ? new Closure(*other.closure_) : nullptr) {}
  constexpr Callback& operator=(Callback other) noexcept {
    std::swap(plain_, other.plain_);
    std::swap(closure_, other.closure_);
    return *this;
  }
  constexpr ~Callback() {
    if (closure_ != nullptr) delete closure_;
  }

  R operator()(Arguments... arguments) const {
    return closure_ != nullptr ? (*closure_)(arguments...) : plain_(arguments...);
  }
  constexpr explicit operator bool() const { return plain_ != nullptr || closure_ != nullptr; }
  constexpr bool operator==(std::nullptr_t /*none*/) const { return !*this; }

 private:
  Plain plain_ = nullptr;
  Closure* closure_ = nullptr;
};

}  // namespace reckon
