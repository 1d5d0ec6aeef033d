#include "parity/case_benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "parity/round_robin_timer.hpp"

namespace flipfold::conformance {
namespace {

using Knob = std::optional<std::int64_t>;

/// A library with no `block_size` still competes with a case that sets one. Not so for `threads`:
/// it might use more of them.
Case without_foreign_knobs(Case c, const Declaration& declared) {
  const auto has = [&](const char* knob) {
    return std::any_of(declared.supports.begin(), declared.supports.end(),
                       [&](const Support& one) { return one.nearest(knob, 1).has_value(); });
  };
  if (!has("items_per_thread")) c.items_per_thread.reset();
  if (!has("block_size")) c.block_size.reset();
  return c;
}

/// The case with each pair of knobs that the target declares. One that the case sets stays as it
/// is.
std::vector<Case> sweep_of(WorkerTarget& target, const Case& c) {
  const Support* const support = support_for(target.declaration().supports, c);
  const std::optional<Message> hints = target.ask({"sweep"});
  target.pause();
  const auto values = [&](const char* knob, Knob given, const Index& otherwise) {
    std::vector<Knob> legal;
    for (const std::int64_t wanted :
         hints ? hints->integers(knob).value_or(otherwise) : otherwise) {
      const Knob value = given ? given : support->nearest(knob, wanted);
      if (std::find(legal.begin(), legal.end(), value) == legal.end()) legal.push_back(value);
    }
    return legal;
  };
  std::vector<Case> points;
  for (const Knob block : values("block_size", c.block_size, {128, 256, 512, 1024})) {
    for (const Knob items : values("items_per_thread", c.items_per_thread, {1, 2, 4, 8})) {
      if (!items && !block) continue;
      points.push_back(c);
      points.back().items_per_thread = items;
      points.back().block_size = block;
    }
  }
  return points;
}

Message time_request(const Case& c) {
  Message request{"time"};
  if (c.items_per_thread) request.add("items_per_thread", std::to_string(*c.items_per_thread));
  if (c.block_size) request.add("block_size", std::to_string(*c.block_size));
  return request;
}

/// Both arrays are held here, in shared memory and by at least one worker; and the result three
/// more times, to be checked. It is better to say so than to be killed for it.
Memory memory_with_room(const Case& c) {
  const auto bytes = [](const Index& shape, Element element) {
    return static_cast<double>(element_count(shape)) * static_cast<double>(element.size);
  };
  const double result = bytes(destination_shape(c), destination_element(c));
  const double needed = 3 * bytes(c.shape, c.element) + (c.form == Form::in_place ? 3 : 6) * result;
  const auto present = static_cast<double>(physical_memory());
  if (needed > 0.9 * present) {
    detail::refuse(
        fmt::format("to time {} takes at least {:.3g} bytes of memory, and this machine has {:.3g}",
                    quote(to_string(c)), needed, present));
  }
  return make_memory(c);
}

/// Every target writes the same destination, so one with narrower positions cannot take part.
bool can_be_timed(const Target& target, const Case& c) {
  const Support* const support = support_for(target.declaration().supports, c);
  return support != nullptr && !support->narrow_positions(c);
}

bool is_right(const Entry& entry) {
  return !entry.is_wrong() && entry.verdict != Verdict::unsupported;
}

}  // namespace

CaseBenchmark::CaseBenchmark(std::string case_line, SharedArrays& arrays)
    : line_(std::move(case_line)),
      case_(parse_case(line_)),
      memory_(memory_with_room(case_)),
      traffic_(traffic_of(case_, memory_)),
      arrays_(arrays),
      result_(std::ssize(memory_.destination_buffer())) {
  std::future staged = std::async(std::launch::async, [&] { arrays_.stage(memory_); });
  result_check_.emplace(case_, memory_);
  staged.get();
}

void CaseBenchmark::hand_out(const std::vector<DeviceTargets>& by_device) {
  std::vector<WorkerTarget*> takers;
  for (const DeviceTargets& on_device : by_device) {
    for (WorkerTarget* const target : on_device.targets) {
      const Case c = without_foreign_knobs(case_, target->declaration());
      if (!can_be_timed(*target, c)) continue;
      target->begin_upload(c, memory_);
      takers.push_back(target);
    }
  }
  for (WorkerTarget* const target : takers) {
    target->end_upload();
    target->pause();
  }
}

Entry CaseBenchmark::check(WorkerTarget& target, const Case& c) {
  Entry entry{target.name(), target.is_flipfold() ? Role::flipfold : Role::peer};
  if (!can_be_timed(target, c)) {
    entry.verdict = Verdict::unsupported;
    entry.detail = "it does not declare that it supports this call";
    return entry;
  }
  arrays_.spoil_result(memory_);
  const Outcome outcome = target.load(c, memory_);
  target.pause();
  // Only the knobs can still be invalid, and that is the caller's mistake.
  if (outcome.status == Outcome::Status::refused &&
      !invalid_arguments(c, target.device().max_block_size).empty())
    throw InvalidArgument(outcome.message);

  Judgement judgement = judge_outcome(outcome);
  if (outcome.status == Outcome::Status::done) {
    arrays_.take_result(memory_, result_);
    judgement = (*result_check_)(target.declaration(), result_);
  }
  // A worker that went wrong may have written anywhere.
  if (is_failure(judgement.verdict)) arrays_.stage(memory_);
  entry.verdict = judgement.verdict;
  entry.detail = judgement.detail;
  if (is_right(entry)) entry.first_call = outcome.seconds;
  return entry;
}

std::vector<Message> CaseBenchmark::ceiling_ways(Entry& ceiling, WorkerTarget& device) const {
  Message request{"ceiling"};
  request.add("read", std::to_string(traffic_.read));
  request.add("written", std::to_string(traffic_.written));
  request.add("in_place", traffic_.in_place ? "1" : "0");
  if (case_.threads) request.add("threads", std::to_string(*case_.threads));
  const std::optional<Message> reply = device.ask(request);
  if (!reply) {
    ceiling.verdict = Verdict::unsupported;
    ceiling.detail = "the device has no room for it";
    return {};
  }
  std::vector<Message> ways;
  for (const Index correct = reply->integers("correct").value(); const auto reads_all : correct) {
    ways.push_back(Message{"time_ceiling"}.add("way", std::to_string(ways.size())));
    if (reads_all == 1) continue;
    ceiling.verdict = Verdict::fail;
    ceiling.detail = "it skipped bytes";
  }
  return ways;
}

CaseTimings CaseBenchmark::time_on(const DeviceTargets& on_device, int rounds, bool sweep) {
  RoundRobinTimer timer(rounds);
  std::deque<Entry> entries;  // The timer points into these.
  std::deque<Entry> points;
  bool has_ceiling = false;
  for (WorkerTarget* const target : on_device.targets) {
    const Case c = without_foreign_knobs(case_, target->declaration());
    Entry& entry = entries.emplace_back(check(*target, c));
    if (!is_right(entry)) continue;

    std::vector<std::pair<Entry*, Message>> right_points;
    const std::vector<Case> grid = sweep ? sweep_of(*target, c) : std::vector<Case>{};
    for (const Case& tuned : grid) {
      Entry& point = points.emplace_back(check(*target, tuned));
      point.items_per_thread = tuned.items_per_thread;
      point.block_size = tuned.block_size;
      if (is_right(point)) right_points.emplace_back(&point, time_request(tuned));
    }
    if (!grid.empty()) {  // The case as it was given is to be the loaded one.
      const double first_call = entry.first_call;
      entry = check(*target, c);
      if (!is_right(entry)) continue;
      entry.first_call = first_call;
    }

    timer.enter(entry, *target, {time_request(c)});
    for (const auto& [point, request] : right_points) timer.enter(*point, *target, {request});
    if (target->is_flipfold() && is_right(entry) && !std::exchange(has_ceiling, true)) {
      Entry& ceiling = entries.emplace_back(Entry{"ceiling", Role::ceiling});
      timer.enter(ceiling, *target, ceiling_ways(ceiling, *target));
    }
  }
  timer.run();
  return {line_,
          on_device.device().id,
          traffic_.total(),
          {entries.begin(), entries.end()},
          {points.begin(), points.end()}};
}

}  // namespace flipfold::conformance
