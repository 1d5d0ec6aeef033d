// Laws that hold whatever the oracle says. They compare one way of calling the library with
// another.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "property.hpp"
#include "targets/device_target.hpp"
#include "testing/devices.hpp"

namespace flipfold::conformance {
namespace {

/// A case's source, where its strides and offset put it.
class Source {
 public:
  Source(const Device& device, const Case& c) : Source(device, make_memory(c)) {}
  const AnyView& view() const { return view_; }

 private:
  Source(const Device& device, const Memory& memory)
      : bytes_(device.upload(memory.buffers[0])),
        view_(bytes_.view().reinterpret(
            Layout(memory.source.element, memory.source.shape, memory.source.strides),
            memory.source.first)) {}

  Array<std::byte> bytes_;
  AnyView view_;
};

Judgement same_bits(const AnyConstView& a, const AnyConstView& b) {
  const AnyArray left = Device::cpu().upload(a);
  const AnyArray right = Device::cpu().upload(b);
  const auto bytes = static_cast<std::size_t>(left.view().layout().high());
  const bool same =
      left.shape() == right.shape() && std::memcmp(left.data(), right.data(), bytes) == 0;
  return same ? Judgement{} : Judgement{Verdict::fail, "the two ways give different bits"};
}

Index each_dim(const Case& c) {
  Index dims = c.dims.value_or(Index{});
  for (std::int64_t d = 0; !c.dims && d < std::ssize(c.shape); ++d) dims.push_back(d);
  return dims;
}

void reversing_twice_is_the_identity(const Device& device, int families) {
  check_property({"reverse.dims", "reverse.inplace", "reverse.range"},
                 DeviceTarget(device.info().id, device),
                 {.focus = {.ops = {std::nullopt}}, .families = families}, [&](const Case& c) {
                   const Source source(device, c);
                   AnyArray result = reversed(source.view(), reverse_options(c));
                   reverse(result, reverse_options(c));
                   return same_bits(result.view(), source.view());
                 });
}

void reversing_one_by_one_is_reversing_together(const Device& device, int families) {
  check_property(
      {"reverse.dims"}, DeviceTarget(device.info().id, device),
      {.focus = {.ops = {std::nullopt}, .min_rank = 2, .range = 0}, .families = families},
      [&](const Case& c) {
        const Source source(device, c);
        AnyArray stepwise = device.upload(source.view());
        ReverseOptions options = reverse_options(c);
        for (const std::int64_t dim : each_dim(c)) {
          options.dims = {dim};
          reverse(stepwise, options);
        }
        return same_bits(stepwise.view(), reversed(source.view(), reverse_options(c)).view());
      });
}

void reducing_in_stages_is_reducing_at_once(const Device& device, int families, Focus focus) {
  focus.min_rank = 2;
  focus.dtype = focus.empty = 0;
  check_property({"reduce.sum", "reduce.init", "reduce.map", "reduce.extreme", "reduce.bits"},
                 DeviceTarget(device.info().id, device), {.focus = focus, .families = families},
                 [&](const Case& c) {
                   const Source source(device, c);
                   const Op op = c.op.value_or(Op::sum);
                   ReduceOptions options = reduce_options(c);
                   options.keepdims = true;
                   const AnyArray at_once = reduce(op, source.view(), options);

                   // The first stage takes the map and half of the dims, and the last takes init.
                   const Index dims = each_dim(c);
                   const auto middle = dims.begin() + (std::ssize(dims) + 1) / 2;
                   ReduceOptions first = options;
                   first.dims = Index(dims.begin(), middle);
                   first.init.reset();
                   options.dims = Index(middle, dims.end());
                   options.map = Map::identity;
                   return same_bits(reduce(op, reduce(op, source.view(), first), options).view(),
                                    at_once.view());
                 });
}

void reducing_in_stages_is_reducing_at_once(const Device& device, int families) {
  using enum DType;
  using enum Op;
  reducing_in_stages_is_reducing_at_once(
      device, families,
      {.ops = {sum, prod, min, max, any, all, bit_and, bit_or, bit_xor},
       .types = {i32, u8, i16, u64, boolean}});
  // Floats, where no rounding happens.
  reducing_in_stages_is_reducing_at_once(device, families,
                                         {.ops = {sum, min, max},
                                          .types = {f32},
                                          .values = {Values::whole, Values::zeros},
                                          .init = 0});
}

TEST(LawsOnCpu, ReversingTwiceIsTheIdentity) {
  reversing_twice_is_the_identity(Device::cpu(), 1000);
}
TEST(LawsOnCpu, ReversingOneByOneIsReversingTogether) {
  reversing_one_by_one_is_reversing_together(Device::cpu(), 1000);
}
TEST(LawsOnCpu, ReducingInStagesIsReducingAtOnce) {
  reducing_in_stages_is_reducing_at_once(Device::cpu(), 1000);
}

using Laws = testing::OnEither;
TEST_P(Laws, ReversingTwiceIsTheIdentity) { reversing_twice_is_the_identity(device(), 5); }
TEST_P(Laws, ReversingOneByOneIsReversingTogether) {
  reversing_one_by_one_is_reversing_together(device(), 4);
}
TEST_P(Laws, ReducingInStagesIsReducingAtOnce) {
  reducing_in_stages_is_reducing_at_once(device(), 3);
}
FLIPFOLD_TEST_ON_EITHER(Laws);

}  // namespace
}  // namespace flipfold::conformance
