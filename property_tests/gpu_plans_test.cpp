// What the launches of a large case must be like for a GPU to run them at memory speed. It takes no
// GPU to see, and no compiler.
#include <gtest/gtest.h>

#include <algorithm>

#include "parity/case_list.hpp"
#include "parity/launches.hpp"
#include "parity/random_cases.hpp"
#include "parity_text.hpp"

namespace flipfold::conformance {
namespace {

using namespace detail::device;  // NOLINT(google-build-using-namespace)
using Faults = std::vector<std::string>;

void check_item(Faults& faults, std::int64_t bytes, int access) {
  if (access < 4) faults.emplace_back("an access to the source is under 4 bytes");
  if (bytes > 3 * std::int64_t{access}) faults.emplace_back("an item is over 3 accesses");
}

/// At worst half of the last group's threads are in a team, and each loads 4 totals at a time. An
/// exact sum's fallback has nothing to merge unless an output is in doubt.
std::int64_t last_group_trips(const Launch& launch) {
  const auto* const direct = std::get_if<ReduceVariant>(&launch.variant);
  const auto* const tiled = std::get_if<TileReduceVariant>(&launch.variant);
  if (launch.ticket_bytes == 0 || (direct == nullptr && tiled == nullptr)) return 0;
  const Operator& op = direct != nullptr ? direct->op : tiled->op;
  const std::int64_t totals = (launch.ticket_bytes - ticket_counter_bytes) / op.state_size();
  return detail::ceil_div(totals, std::int64_t{2} * config_of(launch.variant).block);
}

/// A tile's item is one aligned 16-byte load, and its thread has one output at a time.
Faults faults_of(const PlannedCase& planned) {
  Faults faults;
  if (planned.launches.size() > 2) faults.emplace_back("there are over 2 launches");
  for (const Launch& launch : planned.launches) {
    const LaunchConfig& config = config_of(launch.variant);
    if (const auto* const move = std::get_if<MoveVariant>(&launch.variant)) {
      check_item(faults, std::int64_t{move->cells} * move->cell_words * move->word,
                 move->in_alignment);
      if (launch.has_strided_side) faults.emplace_back("a side of a copy has a stride");
    }
    std::int64_t merge_trips = last_group_trips(launch);
    if (const auto* const reduce = std::get_if<ReduceVariant>(&launch.variant)) {
      if (reduce->merging) {
        merge_trips += detail::ceil_div(launch.thread_steps, config.batch);
      } else {
        check_item(faults, std::int64_t{reduce->pack.elements()} * size_of(reduce->op.input),
                   reduce->in_alignment);
      }
      if (reduce->teams && reduce->pack.outputs() > 8)
        faults.emplace_back("a team's thread has over 8 outputs");
    }
    if (merge_trips > 16) faults.emplace_back("a merge makes over 16 trips to memory");
  }
  return faults;
}

TEST(GpuPlans, OfRandomLargeCasesKeepEveryRule) {
  for (const std::string& line : random_case_lines(2000, 16))
    EXPECT_EQ(faults_of(plan_case(parse_case(line))), Faults{}) << line;
}

TEST(GpuPlans, OfTheWorkloadsKeepEveryRuleThatTheirLayoutAllows) {
  std::vector<std::string> lines = read_case_lines("", parity_text::workloads_txt);
  for (const std::string& line : read_case_lines("", parity_text::everyday_workloads_txt))
    lines.push_back(line);
  for (const std::string& line : lines) {
    const Case c = parse_case(line);
    // Every other element of a row can only be read with a stride.
    const bool has_gaps = !c.op && c.source.strides == Index{262144, 512, 2};
    EXPECT_EQ(faults_of(plan_case(c)),
              has_gaps ? Faults{"a side of a copy has a stride"} : Faults{})
        << line;
  }
}

TEST(GpuPlans, BreakEachRuleWithoutTilesOrWithAWideTree) {
  Traits traits = h100();
  traits.defaults.tiled_bytes = INT64_MAX;
  traits.defaults.max_columns = 48;
  traits.groups_see_each_other = false;
  for (const auto& [line, fault] : std::initializer_list<std::pair<const char*, const char*>>{
           {"sum u8[268435456] offset=1", "an access to the source is under 4 bytes"},
           {"sum f32[3947580,17] dims=0", "an item is over 3 accesses"},
           {"sum u8[16384,16384] dims=0", "a team's thread has over 8 outputs"},
           {"sum u8[68719476736]", "a merge makes over 16 trips to memory"},
           {"sum f32[67108864] exact", "there are over 2 launches"},
           {"reverse f32[8192,8192] dims=0 strides=1,8192", "a side of a copy has a stride"}}) {
    const Faults faults = faults_of(plan_case(parse_case(line), traits));
    EXPECT_NE(std::find(faults.begin(), faults.end(), fault), faults.end()) << line;
  }
}

}  // namespace
}  // namespace flipfold::conformance
