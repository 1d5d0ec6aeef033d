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
  Memory memory{.buffers = {}, .source = source.place, .destination = destination.place};
  std::int64_t side_bytes = 0;
  if (c.op) {
    ReduceOptions options = reduce_options(c);
    const auto describe = [&](const Described& array, auto& option, std::optional<Place>& place,
                              detail::Address& address) {
      alignas(16) static std::byte never_read;
      option = AnyView(&never_read, array.layout);
      place = array.place;
      address = array.address;
      return array.bytes();
    };
    const auto side = [&](std::optional<Side> Case::* member) {
      const Case alone = side_as_source(c, member);
      return Described(alone.element, alone.shape, alone.source);
    };
    detail::Operands& operands = call.operands;
    if (c.where)
      side_bytes += describe(side(&Case::where), options.where, memory.where, operands.mask);
    if (c.weights)
      side_bytes +=
          describe(side(&Case::weights), options.weights, memory.weights, operands.second);
    if (!c.segments.empty())
      side_bytes += describe({DType::i64, {offset_count(c)}, {}}, options.segments, memory.segments,
                             operands.offsets);
    if (c.indices)
      describe({DType::i64, destination.place.shape, {}}, options.indices, memory.indices,
               operands.indices);
    call.plan = plan_reduce(detail::checked_reduction(*c.op, source.layout, options, std::nullopt),
                            destination.layout, source.layout);
  } else {
    call.plan = plan_reverse(destination.layout, source.layout,
                             detail::checked_flips(c.shape, reverse_options(c)), in_place);
  }
  PlannedCase planned{{}, source.bytes() + side_bytes, destination.bytes(), traffic_of(c, memory)};
  choose_launches(planned.launches, call, traits);
  return planned;
}

}  // namespace flipfold::conformance
