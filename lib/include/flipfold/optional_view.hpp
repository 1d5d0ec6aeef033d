// An array that is an option of a call, as a mask is.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "flipfold/view.hpp"

namespace flipfold {

/// Nothing, or a view of anything that a call takes as an array. Given a temporary that owns its
/// elements, it keeps that alive. `T` is `const void` for an input, and `void` for an output.
template <class T>
class OptionalView {
 public:
  OptionalView() = default;
  OptionalView(std::nullopt_t /*none*/) {}

  template <class X>
    requires(std::is_const_v<T> ? Input<X> : Output<X> && !detail::Temporary<X>)
  OptionalView(X&& array) : owns_elements_(detail::Temporary<X>) {
    if constexpr (detail::Temporary<X>) {
      struct Kept {
        explicit Kept(X&& given) : elements(std::move(given)) {}
        std::remove_const_t<X> elements;
        View<T> view = flipfold::view(elements);
      };
      const auto kept = std::make_shared<const Kept>(std::forward<X>(array));
      view_ = {kept, &kept->view};
    } else {
      view_ = std::make_shared<const View<T>>(flipfold::view(array));
    }
  }

  explicit operator bool() const { return view_ != nullptr; }
  const View<T>& operator*() const { return *view_; }
  const View<T>* operator->() const { return view_.get(); }
  bool owns_elements() const { return owns_elements_; }

 private:
  std::shared_ptr<const View<T>> view_;
  bool owns_elements_ = false;
};

using OptionalInput = OptionalView<const void>;
using OptionalOutput = OptionalView<void>;

}  // namespace flipfold
