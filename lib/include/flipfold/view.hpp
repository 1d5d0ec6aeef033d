// Views: arrays in memory that somebody else owns.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>

#include "flipfold/dlpack.hpp"
#include "flipfold/layout.hpp"

namespace flipfold {
namespace detail {

class Backend;

/// A byte on some device.
struct Address {
  std::byte* host = nullptr;   ///< Null unless the host can read it.
  Backend* backend = nullptr;  ///< Null for a caller's host memory, of which no more is known.
  /// A `cl_mem` or a device pointer, aligned to 16 bytes. The rest count bytes from there.
  std::uintptr_t memory = 0;
  std::int64_t begin = 0;  ///< A view stays within [begin, end).
  std::int64_t end = 0;
  std::int64_t offset = 0;

  Address operator+(std::int64_t bytes) const {
    return {host == nullptr ? nullptr : host + bytes, backend, memory, begin, end, offset + bytes};
  }
};

/// The part of a view that does not depend on its C++ type. One that exists is aligned and, where
/// its memory's size is known, inside that memory.
class FLIPFOLD_API RawView {
 public:
  RawView(Address first, const Layout& layout);

  Address address() const { return address_; }
  const Layout& layout() const { return layout_; }
  DType dtype() const { return layout_.element().dtype; }
  int rank() const { return layout_.rank(); }
  const Shape& shape() const { return layout_.shape(); }
  std::int64_t size() const { return layout_.size(); }

 protected:
  RawView sliced(int dim, std::int64_t start, std::int64_t stop, std::int64_t step) const;
  RawView permuted(const IndexList& order) const;
  RawView restrided(const Shape& shape, const Strides& strides, std::int64_t offset) const;
  std::byte* host_data() const;
  std::byte* host_element(const IndexList& index) const;

 private:
  Address address_;
  Layout layout_;
};

FLIPFOLD_API void require_element(Element actual, Element wanted);
FLIPFOLD_API void require_room(const Layout& layout, std::size_t elements);
FLIPFOLD_API void require_within(const Layout& layout, std::size_t array_bytes);
FLIPFOLD_API void require_strided(bool is_strided);

namespace dlpack {

/// `backend` is null unless the caller named a device.
FLIPFOLD_API RawView view(const Tensor& tensor, Backend* backend, bool writable);

}  // namespace dlpack

}  // namespace detail

/// An array of `T` on the host or on a device. It owns nothing, and a view of `const T` can only be
/// an input. With `void` for `T` the element type is a run-time value. It also has `dtype()`,
/// `rank()`, `shape()`, `size()` and `layout()`.
template <class T>
class View : public detail::RawView {
 public:
  using element_type = T;

  /// A view of host memory, whose first element (index 0 in every dim) is at `first`.
  View(T* first, const Layout& layout)
      : View(detail::Address{.host = static_cast<std::byte*>(
                                 const_cast<void*>(static_cast<const void*>(first)))},
             layout) {}

  /// For cuda.hpp and opencl.hpp.
  View(detail::Address first, const Layout& layout) : RawView(first, layout) {
    if constexpr (!std::is_void_v<T>) detail::require_element(layout.element(), Element::of<T>());
  }

  /// Adds `const`, or forgets the static type.
  template <class From>
    requires std::convertible_to<From*, T*> &&
             (std::same_as<const From, const T> ||
              (std::is_void_v<T> && std::is_trivially_copyable_v<From>))
  View(const View<From>& other) : RawView(other) {}

  /// The first element. Throws for a view of device memory.
  T* data() const { return reinterpret_cast<T*>(host_data()); }

  /// One element, with its index checked. Throws for a view of device memory.
  template <std::integral... Indices>
    requires(!std::is_void_v<T>)
  auto& operator()(Indices... index) const {
    return *reinterpret_cast<T*>(host_element(IndexList(index...)));
  }

  /// Every `step`th index of [start, stop) along `dim`. A negative step walks down from `stop - 1`.
  View slice(int dim, std::int64_t start, std::int64_t stop, std::int64_t step = 1) const {
    return View(sliced(dim, start, stop, step));
  }

  /// The same elements, with dim `order[d]` as dim `d`.
  View permute(const IndexList& order) const { return View(permuted(order)); }

  /// Any other view of the same memory, starting `offset` elements after this one.
  View restride(const Shape& shape, const Strides& strides, std::int64_t offset = 0) const {
    return View(restrided(shape, strides, offset));
  }

  /// The same memory as other elements, starting `bytes` after this view's first.
  auto reinterpret(const Layout& layout, std::int64_t bytes = 0) const {
    return View<std::conditional_t<std::is_const_v<T>, const void, void>>(
        RawView(address() + bytes, layout));
  }

  /// Recovers the static type of an AnyView. Throws if the elements are not `U`.
  template <class U>
  auto as() const {
    detail::require_element(layout().element(), Element::of<U>());
    return View<std::conditional_t<std::is_const_v<T>, const U, U>>(
        static_cast<const RawView&>(*this));
  }

 private:
  template <class>
  friend class View;
  template <class>
  friend class Array;

  explicit View(const RawView& raw) : RawView(raw) {}
};

using AnyView = View<void>;
using AnyConstView = View<const void>;

// The pointers are taken by reference so that a C array does not decay to one, and lose its size.

/// A dense, row-major view.
template <class T>
View<T> view(T* const& data, const Shape& shape) {
  return {data, Layout(Element::of<T>(), shape)};
}

/// A view with strides in elements. `first` points at index 0 of every dim, which is not the
/// lowest address if a stride is negative.
template <class T>
View<T> view(T* const& first, const Shape& shape, const Strides& strides) {
  return {first, Layout(Element::of<T>(), shape, strides)};
}

/// A view of an image or matrix whose rows are `pitch` bytes apart.
template <class T>
View<T> pitched_view(T* const& data, const Shape& shape, std::int64_t pitch) {
  return {data, Layout::pitched(Element::of<T>(), shape, pitch)};
}

namespace detail {

template <class A>
concept CArray = std::is_array_v<std::remove_reference_t<A>>;

template <CArray A, class T>
View<T> checked_within(const View<T>& made) {
  if constexpr (std::is_bounded_array_v<std::remove_reference_t<A>>)
    require_within(made.layout(), sizeof(A));
  return made;
}

}  // namespace detail

/// The same three for a C array. The view must stay within it, and need not fill it.
template <detail::CArray A>
auto view(A&& array, const Shape& shape) {
  return detail::checked_within<A>(view(+array, shape));
}
template <detail::CArray A>
auto view(A&& array, const Shape& shape, const Strides& strides) {
  return detail::checked_within<A>(view(+array, shape, strides));
}
template <detail::CArray A>
auto pitched_view(A&& array, const Shape& shape, std::int64_t pitch) {
  return detail::checked_within<A>(pitched_view(+array, shape, pitch));
}

/// A `std::vector`, `std::array`, `std::span`, C array or the like.
template <class C>
concept Contiguous = requires(C& container) {
  { std::begin(container) } -> std::contiguous_iterator;
  std::data(container);
  std::size(container);
};

template <class T>
class Array;

namespace detail {

/// A span is plain data, and its elements are no more const for its being so.
template <class C>
concept Container = Contiguous<C> && !std::ranges::borrowed_range<C> &&
                    !(std::is_trivially_copyable_v<C> && requires(C& plain, const C& constant) {
                      { std::data(constant) } -> std::same_as<decltype(std::data(plain))>;
                    });

template <class T>
void take_array(const Array<T>&);

/// Whether a forwarded argument is a temporary that owns its elements.
template <class X>
concept Temporary = !std::is_reference_v<X> && (Container<std::remove_const_t<X>> ||
                                                requires(X& x) { detail::take_array(x); });

#define FLIPFOLD_WARN_OF_TEMPORARY                                              \
  [[deprecated(                                                                 \
      "this refers to a temporary array, which is destroyed at the end of the " \
      "statement: give the array a name")]]

}  // namespace detail

/// A container's elements, as one dim.
template <Contiguous C>
  requires(!detail::Temporary<C>)
auto view(C&& container) {
  return view(std::data(container), Shape(std::size(container)));
}

/// A container's elements, in a shape of the same size.
template <Contiguous C>
  requires(!detail::CArray<C> && !detail::Temporary<C>)
auto view(C&& container, const Shape& shape) {
  auto result = view(std::data(container), shape);
  detail::require_room(result.layout(), std::size(container));
  return result;
}

/// A `std::mdspan` or the like, whose accessor reads plain memory.
template <class M>
concept MdspanLike = !Contiguous<M> && requires(const M& span) {
  requires std::is_pointer_v<std::remove_cvref_t<decltype(span.data_handle())>>;
  requires !requires { typename M::reference; } ||
               std::same_as<typename M::reference, decltype(*span.data_handle())>;
  span.rank();
  span.extent(0);
};

namespace detail {

/// Where index 0 of every dim is, which a strided mapping need not put at 0.
template <class M>
std::ptrdiff_t first_offset([[maybe_unused]] const M& span) {
  if constexpr (requires {
                  span.mapping();
                  std::make_index_sequence<M::rank()>();
                }) {
    return [&]<std::size_t... Dim>(std::index_sequence<Dim...>) -> std::ptrdiff_t {
      if constexpr (requires { span.mapping()(static_cast<int>(0 * Dim)...); })
        return static_cast<std::ptrdiff_t>(span.mapping()(static_cast<int>(0 * Dim)...));
      return 0;
    }(std::make_index_sequence<M::rank()>());
  } else {
    return 0;
  }
}

}  // namespace detail

/// Its elements, which are on the host, with its extents and strides.
template <MdspanLike M>
auto view(const M& span) {
  if constexpr (requires { span.is_strided(); }) detail::require_strided(span.is_strided());
  Shape shape;
  Strides strides;
  // At rank 0, asking for a stride need not compile.
  if constexpr (!requires { requires M::rank() == 0; }) {
    for (decltype(span.rank()) d = 0; d < span.rank(); ++d) {
      shape.push_back(static_cast<std::int64_t>(span.extent(d)));
      strides.push_back(static_cast<std::int64_t>(span.stride(d)));
    }
  }
  const bool is_empty = std::find(shape.begin(), shape.end(), 0) != shape.end();
  return view(span.data_handle() + (is_empty ? 0 : detail::first_offset(span)), shape, strides);
}

namespace detail::dlpack {

/// Only a versioned tensor can say that it is read-only, so only it is read-only for being `const`.
template <class T>
auto typed_view(T& tensor, Backend* backend) {
  constexpr bool writable = !(std::is_const_v<T> && Versioned<T>);
  const RawView raw = dlpack::view(fields_of(tensor), backend, writable);
  return View<std::conditional_t<writable, void, const void>>(raw.address(), raw.layout());
}

}  // namespace detail::dlpack

/// An AnyView of a DLPack tensor on the host or on a CUDA device. The tensor stays its owner's. A
/// vector type's lanes are a last dim.
template <class T>
  requires DlpackTensor<std::remove_cvref_t<T>>
auto view(T&& tensor) {
  return detail::dlpack::typed_view(tensor, nullptr);
}

template <class T>
View<T> view(const View<T>& already) {
  return already;
}

template <class T>
View<T> view(Array<T>& array) {
  return array.view();
}
template <class T>
View<const T> view(const Array<T>& array) {
  return array.view();
}

/// \cond
template <detail::Temporary X>
FLIPFOLD_WARN_OF_TEMPORARY auto view(X&& array) {
  if constexpr (Contiguous<X>) {
    return view(array);
  } else {
    return std::as_const(array).view();
  }
}
template <detail::Temporary C>
  requires(Contiguous<C> && !detail::CArray<C>)
FLIPFOLD_WARN_OF_TEMPORARY auto view(C&& container, const Shape& shape) {
  return view(container, shape);
}
/// \endcond

/// A View, an Array, a contiguous container, an mdspan or a DLPack tensor.
template <class X>
concept Viewable = requires(X& x) { flipfold::view(x); };

/// Its element type, with its `const`.
template <Viewable X>
using ElementOf =
    typename std::remove_cvref_t<decltype(flipfold::view(std::declval<X&>()))>::element_type;

/// What a call can read. Only a reduction of lambdas takes elements that cannot be copied as bytes.
template <class X>
concept Input =
    Viewable<X> && (std::is_void_v<ElementOf<X>> || std::is_trivially_copyable_v<ElementOf<X>>);

/// What a call can write: an Input whose elements are not `const`.
template <class X>
concept Output = Input<X> && !std::is_const_v<ElementOf<X>>;

}  // namespace flipfold
