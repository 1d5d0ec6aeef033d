#include "parity/launches.hpp"

#include "cases/memory.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

/// An array with no memory behind it. Of its offset, only the alignment matters.
struct Described {
  Described(Element element, const Index& shape, const Placement& placement)
      : place{.element = element,
              .shape = shape,
              .strides = placement.strides.value_or(row_major_strides(shape))},
        layout(element, shape, place.strides),
        address{.offset = placement.offset % 16 * element.size - layout.low()} {}

  std::int64_t bytes() const { return layout.size() * place.element.size; }

  Place place;
  Layout layout;
  detail::Address address;
};

}  // namespace

const detail::device::Traits& h100() {
  static const detail::device::Traits traits{
      .info = {.id = "cuda",
               .name = "H100",
               .driver = "",
               .compute_units = 132,
               .max_block_size = 1024},
      .queue_kind = Queue::Kind::cuda,
      .max_argument_bytes = detail::device::Arguments::capacity,
      .groups_see_each_other = true};
  return traits;
}

PlannedCase plan_case(const Case& c, const detail::device::Traits& traits) {
  if (c.user || c.group || c.form == Form::shared)
    detail::refuse(
        "a user's operator, a group or a shared buffer cannot be planned without a device");
  const bool in_place = c.form == Form::in_place;
  const Described source(c.element, c.shape, c.source);
  const Described destination =
      in_place ? source : Described(destination_element(c), destination_shape(c), c.destination);
  detail::check_destination(destination.layout, destination.place.element,
                            destination.layout.shape());

  detail::Call call(
      detail::ReversePlan(),
      {destination.address, source.address, detail::checked_knobs(reverse_options(c), traits.info)},
      {});
  if (c.op) {
    call.plan = plan_reduce(
        detail::checked_reduction(*c.op, source.layout, reduce_options(c), std::nullopt),
        destination.layout, source.layout);
  } else {
    call.plan = plan_reverse(destination.layout, source.layout,
                             detail::checked_flips(c.shape, reverse_options(c)), in_place);
  }
  PlannedCase planned{
      {},
      source.bytes(),
      destination.bytes(),
      traffic_of(c, {.buffers = {}, .source = source.place, .destination = destination.place})};
  choose_launches(planned.launches, call, traits);
  return planned;
}

}  // namespace flipfold::conformance
