#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <utility>

#include "clauses/clause.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

using Status = Outcome::Status;

/// What one call did.
struct Run {
  Outcome outcome;
  Memory memory;
};

Run run(Target& target, const Case& c, const Memory& before) {
  Run result{{}, before};
  result.outcome = target.run(c, result.memory);
  return result;
}

std::string describe(const Allowed& allowed, Element element) {
  if (allowed.tolerance != 0) {
    return fmt::format("{:.17g} within {:.3g}", allowed.value, allowed.tolerance);
  }
  if (std::isnan(allowed.value) && !allowed.any_nan) return "the positive NaN with no payload";
  const bool is_integer = !is_float(element.dtype) && !is_complex(element.dtype);
  return is_integer ? fmt::format("{:.0f}", allowed.value)
                    : fmt::format("{}", static_cast<double>(allowed.value));
}

/// Checks the destination's elements, and copies them into `expected.memory`.
Judgement check_outputs(Expectation& expected, const Memory& after, bool may_flush) {
  const Place& out = after.destination;
  const int parts = is_complex(out.element.dtype) ? 2 : 1;
  const auto size = static_cast<std::size_t>(out.element.size);
  Judgement judgement;
  out.for_each([&](std::int64_t position, std::int64_t byte) {
    if (judgement.verdict == Verdict::fail) return;
    const std::byte* const got = after.at(out, byte);
    std::byte* const wanted = expected.memory.at(out, byte);
    const auto report = [&](Verdict verdict, const std::string& due, const char* clause) {
      judgement = {verdict,
                   fmt::format("at {}: got {}, expected {}", out.index_of(position),
                               format_literal(got, out.element, true), due),
                   clause};
      judgement.inexact =
          !expected.outputs.empty() && expected.outputs[position * parts].tolerance > DBL_MIN;
    };
    if (expected.outputs.empty()) {
      if (std::memcmp(got, wanted, size) != 0) {
        report(Verdict::fail, format_literal(wanted, out.element, true), "");
      }
      return;
    }
    for (int part = 0; part < parts && judgement.verdict != Verdict::fail; ++part) {
      const Allowed& allowed = expected.outputs[position * parts + part];
      if (accepts(allowed, got, out.element, part)) continue;
      const Allowed flushed{allowed.value, allowed.tolerance + expected.flush_allowance,
                            allowed.any_nan};
      const bool excused = may_flush && accepts(flushed, got, out.element, part);
      report(excused ? Verdict::differs : Verdict::fail, describe(allowed, out.element),
             excused ? "device.subnormals" : "");
    }
    std::memcpy(wanted, got, size);
  });
  return judgement;
}

/// Fails under `clause` at the first byte that differs.
Judgement check_unchanged(const Memory& expected, const Memory& after, const char* clause) {
  for (std::size_t i = 0; i < after.buffers.size(); ++i) {
    const Block& got = after.buffers[i];
    if (got == expected.buffers[i]) continue;
    const auto byte =
        std::mismatch(got.begin(), got.end(), expected.buffers[i].begin()).first - got.begin();
    const bool near_destination = std::cmp_equal(i, after.destination.buffer);
    return {Verdict::fail,
            fmt::format("wrote a byte that is not an output, {} from the {}'s first element",
                        byte - (near_destination ? after.destination : after.source).first,
                        near_destination ? "destination" : "source"),
            clause};
  }
  return {};
}

Judgement check(Expectation expected, const Memory& before, const Run& got,
                const DeviceInfo& device) {
  const Status status = got.outcome.status;
  const std::string& message = got.outcome.message;
  if (status >= Status::failed) return judge_outcome(got.outcome);
  if (status != Status::done) {
    if (auto wrote = check_unchanged(before, got.memory, "call.refusal");
        wrote.verdict != Verdict::pass) {
      return wrote;
    }
  }
  if (status == Status::unsupported) return judge_outcome(got.outcome);
  if (!expected.refused.empty()) {
    if (status != Status::refused) {
      return {Verdict::fail, "did not refuse its invalid " + expected.refused.front()};
    }
    for (const std::string& argument : expected.refused) {
      if (message.find(argument) != std::string::npos) return {};
    }
    return {Verdict::differs,
            fmt::format("does not name {}: {}", expected.refused.front(), message), "call.message"};
  }
  if (status == Status::refused) return judge_outcome(got.outcome);

  Judgement outputs = check_outputs(expected, got.memory, !device.has_subnormals);
  if (outputs.verdict == Verdict::fail) return outputs;
  Judgement rest = check_unchanged(expected.memory, got.memory, "view.gaps");
  return rest.verdict == Verdict::pass ? outputs : rest;
}

Judgement check_repeats(Target& target, const Case& c, const Memory& before, const Run& first) {
  if (!c.twice) return {};
  const Run second = run(target, c, before);
  const auto& [status, message, log, seconds] = second.outcome;
  if (status == Status::crashed)
    return {Verdict::crash, "the second time, " + message, "call.repeatable", log};
  if (status == Status::timed_out)
    return {Verdict::timeout, "the second time, " + message, "call.repeatable", log};
  if (status != first.outcome.status)
    return {Verdict::fail, "ended otherwise the second time: " + message, "call.repeatable", log};
  if (second.memory.buffers == first.memory.buffers) return {};
  return {Verdict::fail, "gave other bits the second time", "call.repeatable"};
}

bool has_leeway(const Case& c) {
  const DType result = destination_element(c).dtype;
  return c.op && !c.exact && (is_float(result) || is_complex(result));
}

/// The reference's result, on one thread.
Run reference_run(Case c, const Memory& before) {
  DeviceTarget reference("cpu", Device::cpu());
  c.threads = c.threads.value_or(1);
  c.block_size.reset();
  c.group.reset();
  return run(reference, c, before);
}

/// For a case with leeway. The oracle would be too slow for a long sum.
Expectation expect_at_any_size(const Case& c, const Memory& before, int max_block_size,
                               const Differences& differences) {
  const bool long_sum = is_plain_float_sum(c) && element_count(c.shape) > oracle_elements &&
                        invalid_arguments(c, max_block_size).empty();
  if (!long_sum) return expect(c, before, max_block_size, differences);
  return expect_near(c, before, wide_sums(c, before, false), wide_sums(c, before, true));
}

/// For a call that the target's conventions allow: the first of them that it needed.
Judgement find_difference(const Case& c, const Differences& differences, const Memory& before,
                          const Run& got, const DeviceInfo& device) {
  const auto allows = [&](const Differences& some) {
    const Case meant = as_meant(c, some);
    return meant.dims == as_meant(c, differences).dims &&
           !is_failure(
               check(expect(meant, before, device.max_block_size, some), before, got, device)
                   .verdict);
  };
  if (differences.empty() || allows({})) return {};
  const auto alone = std::find_if(differences.begin(), differences.end(),
                                  [&](const std::string& one) { return allows({one}); });
  const std::string& needed = alone == differences.end() ? differences.front() : *alone;
  return {Verdict::differs, fmt::format("it follows {}, as it declares", needed),
          named_differences().at(needed)};
}

Judgement conclude(Judgement judgement, Target& target, const Case& c, const Memory& before,
                   Run& got, Memory* after) {
  if (is_failure(judgement.verdict)) judgement.log = got.outcome.log;
  if (judgement.verdict == Verdict::pass) judgement = check_repeats(target, c, before, got);
  if (after != nullptr) *after = std::move(got.memory);
  return judgement;
}

Judgement undeclared() {
  return {Verdict::unsupported, "it does not declare that it supports this call"};
}

}  // namespace

Judgement judge_outcome(const Outcome& outcome) {
  const std::string& message = outcome.message;
  switch (outcome.status) {
    case Status::done: return {};
    case Status::refused: return {Verdict::fail, "refused a valid call: " + message};
    case Status::unsupported: return {Verdict::unsupported, message};
    case Status::failed: return {Verdict::fail, "error: " + message};
    case Status::flagged:
      return {Verdict::fail, message,
              message.find("race") != std::string::npos ? "call.repeatable" : "view.gaps"};
    case Status::crashed: return {Verdict::crash, message};
    default: return {Verdict::timeout, message};
  }
}

bool is_plain_float_sum(const Case& c) {
  return (c.op == Op::sum || c.op == Op::mean) && is_float(destination_element(c).dtype) &&
         !c.init && !c.exact;
}

std::vector<double> wide_sums(const Case& c, const Memory& before, bool magnitudes) {
  const Place& source = before.source;
  ReduceOptions options{.dims = reduce_options(c).dims, .map = c.map, .threads = 1};
  if (magnitudes && c.map == Map::identity) options.map = Map::abs;
  return sum
      .as<double>(AnyConstView(before.at(source, source.first),
                               Layout(source.element, source.shape, source.strides)),
                  options)
      .to_vector();
}

Judgement judge(Target& target, const Case& c, std::int64_t most, Memory* after) {
  const Support* const support = support_for(target.declaration().supports, c);
  if (support == nullptr) return undeclared();
  const Differences& differences = support->differences();
  const Case meant = as_meant(c, differences);
  const Memory before = make_memory(meant);
  if (element_count(c.shape) > most && meant.dims == c.dims)
    return judge_by_reference(target, c, before, after);

  Run got = run(target, c, before);
  const DeviceInfo& device = target.device();
  Judgement judgement =
      check(expect(meant, before, device.max_block_size, differences), before, got, device);
  if (judgement.verdict == Verdict::pass)
    judgement = find_difference(c, differences, before, got, device);
  return conclude(judgement, target, c, before, got, after);
}

Judgement judge_by_reference(Target& target, const Case& c, const Memory& before, Memory* after) {
  const Support* const support = support_for(target.declaration().supports, c);
  if (support == nullptr) return undeclared();
  Run wanted = reference_run(c, before);
  Run got = run(target, c, before);
  const DeviceInfo& device = target.device();
  const bool valid = invalid_arguments(c, device.max_block_size).empty();
  const bool done = got.outcome.status == Status::done;
  if (valid && done && got.memory.buffers == wanted.memory.buffers)
    return conclude({}, target, c, before, got, after);

  const Differences& differences = support->differences();
  const bool by_oracle = element_count(c.shape) <= oracle_elements && !differences.empty();
  if (valid && (!done || (!has_leeway(c) && !by_oracle))) {
    return conclude(check({{}, std::move(wanted.memory), {}}, before, got, device), target, c,
                    before, got, after);
  }
  wanted = {};
  Judgement judgement =
      check(expect_at_any_size(c, before, device.max_block_size, differences), before, got, device);
  if (judgement.verdict == Verdict::pass && by_oracle)
    judgement = find_difference(c, differences, before, got, device);
  return conclude(judgement, target, c, before, got, after);
}

Expectation expect_with_reference(const Case& c, const Memory& before) {
  Expectation expected =
      has_leeway(c) ? expect_at_any_size(c, before, INT32_MAX, {}) : Expectation{};
  expected.memory = reference_run(c, before).memory;
  return expected;
}

}  // namespace flipfold::conformance
