#include "flipfold/view.hpp"

#include <cstdlib>

#include "core/backend.hpp"
#include "core/checks.hpp"
#include "core/text.hpp"

namespace flipfold::detail {

RawView::RawView(Address first, const Layout& layout) : address_(first), layout_(layout) {
  if (layout.size() == 0) return;
  if (first.backend == nullptr && first.host == nullptr) {
    refuse("data is null, but shape ", to_string(shape()), " has elements");
  }
  const auto position = first.backend != nullptr ? static_cast<std::uintptr_t>(first.offset)
                                                 : reinterpret_cast<std::uintptr_t>(first.host);
  const auto alignment = static_cast<std::uintptr_t>(layout.element().alignment());
  if ((position & (alignment - 1)) != 0) {
    refuse("data is misaligned: ", to_string(layout.element()),
           " elements must start at a multiple of ", alignment, " bytes");
  }
  const std::int64_t start = first.offset - first.begin;
  const std::int64_t size = first.end - first.begin;
  if (first.backend != nullptr && (start < -layout.low() || start > size - layout.high())) {
    refuse("view reaches bytes ", start + layout.low(), " to ", start + layout.high(),
           ", outside its buffer of ", size);
  }
}

RawView RawView::sliced(int dim, std::int64_t start, std::int64_t stop, std::int64_t step) const {
  const int d = checked_dim("dim", dim, rank());
  check_range("slice", Range(start, stop), shape()[d]);
  if (step == 0) refuse("step is 0; it must be positive or negative");

  Shape extents = shape();
  Strides strides = layout_.byte_strides();
  extents[d] = start == stop ? 0 : std::abs((stop - start - 1) / step) + 1;
  const std::int64_t skipped = size() == 0 || start == stop ? 0 : (step > 0 ? start : stop - 1);
  const Address first = address_ + skipped * strides[d];
  if (extents[d] > 1) strides[d] *= step;
  return {first, Layout::from_byte_strides(layout_.element(), extents, strides)};
}

RawView RawView::permuted(const IndexList& order) const {
  if (order.size() != rank()) {
    refuse("order ", to_string(order), " must name each of the ", rank(), " dims once");
  }
  checked_dims("order", Dims(order), rank());
  Shape extents;
  Strides strides;
  for (const std::int64_t dim : order) {
    const int d = checked_dim("order", dim, rank());
    extents.push_back(shape()[d]);
    strides.push_back(layout_.byte_strides()[d]);
  }
  return {address_, Layout::from_byte_strides(layout_.element(), extents, strides)};
}

RawView RawView::restrided(const Shape& shape, const Strides& strides, std::int64_t offset) const {
  // As a stride, the offset is turned into bytes with a check for overflow.
  const std::int64_t bytes = Layout(layout_.element(), {1}, {offset}).byte_strides()[0];
  return {address_ + bytes, Layout(layout_.element(), shape, strides)};
}

std::byte* RawView::host_data() const {
  if (address_.backend != nullptr && address_.host == nullptr) {
    refuse("array is on ", address_.backend->info().id,
           ", which the host cannot address; download it first");
  }
  return address_.host;
}

std::byte* RawView::host_element(const IndexList& index) const {
  std::int64_t offset = 0;
  bool inside = index.size() == rank();
  for (int d = 0; inside && d < rank(); ++d) {
    inside = index[d] >= 0 && index[d] < shape()[d];
    if (inside) offset += index[d] * layout_.byte_strides()[d];
  }
  if (!inside) refuse("index ", to_string(index), " is not within shape ", to_string(shape()));
  return host_data() + offset;
}

void require_element(Element actual, Element wanted) {
  if (actual != wanted) refuse("type is ", to_string(actual), ", not ", to_string(wanted));
}

void require_strided(bool is_strided) {
  if (!is_strided) refuse("mdspan has a layout that strides cannot describe");
}

void require_within(const Layout& layout, std::size_t array_bytes) {
  if (layout.low() < 0 || static_cast<std::size_t>(layout.high()) > array_bytes) {
    refuse("shape ", to_string(layout.shape()), " reaches bytes ", layout.low(), " to ",
           layout.high(), ", outside its array of ", array_bytes);
  }
}

void require_room(const Layout& layout, std::size_t elements) {
  if (static_cast<std::size_t>(layout.size()) != elements) {
    refuse("shape ", to_string(layout.shape()), " has ", layout.size(),
           " elements, but the container has ", elements);
  }
}

}  // namespace flipfold::detail
