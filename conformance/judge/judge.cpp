#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "judge/expectation.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

using Status = Outcome::Status;

/// The oracle takes about a second for this many elements.
constexpr std::int64_t oracle_elements = std::int64_t{1} << 22;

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
      const Allowed flushed{allowed.value, allowed.tolerance + expected.flush_allowance};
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
  const auto& [status, message] = got.outcome;
  if (status == Status::failed) return {Verdict::fail, "error: " + message};
  if (status != Status::done) {
    if (auto wrote = check_unchanged(before, got.memory, "call.refusal");
        wrote.verdict != Verdict::pass) {
      return wrote;
    }
  }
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
  if (status == Status::refused) return {Verdict::fail, "refused a valid call: " + message};
  if (status == Status::unsupported) return {Verdict::unsupported, message};

  Judgement outputs = check_outputs(expected, got.memory, !device.has_subnormals);
  if (outputs.verdict == Verdict::fail) return outputs;
  Judgement rest = check_unchanged(expected.memory, got.memory, "view.gaps");
  return rest.verdict == Verdict::pass ? outputs : rest;
}

Judgement check_repeats(Target& target, const Case& c, const Memory& before, const Run& first) {
  if (!c.twice || run(target, c, before).memory.buffers == first.memory.buffers) return {};
  return {Verdict::fail, "gave other bits the second time", "call.repeatable"};
}

/// The reference's sums in f64, of the terms or of their magnitudes.
std::vector<double> wide_sums(Target& reference, Case c, bool magnitudes) {
  c.op = Op::sum;
  c.dtype = DType::f64;
  c.out_type.reset();
  c.form = Form::into;
  c.destination = {};
  if (magnitudes && c.map == Map::identity) c.map = Map::abs;
  Memory memory = make_memory(c);
  reference.run(c, memory);
  std::vector<double> sums(static_cast<std::size_t>(element_count(memory.destination.shape)));
  std::memcpy(sums.data(), memory.at(memory.destination, memory.destination.first),
              sums.size() * sizeof(double));
  return sums;
}

}  // namespace

Judgement judge(Target& target, const Case& c) {
  const Memory before = make_memory(c);
  const Run got = run(target, c, before);
  const DeviceInfo& device = target.device();
  Judgement judgement = check(expect(c, before, device.max_block_size), before, got, device);
  return judgement.verdict == Verdict::pass ? check_repeats(target, c, before, got) : judgement;
}

Judgement judge_by_reference(Target& target, const Case& c, const Memory& before) {
  DeviceTarget reference("cpu", Device::cpu());
  Case on_one_thread = c;
  on_one_thread.threads = c.threads.value_or(1);
  Run wanted = run(reference, on_one_thread, before);
  const Run got = run(target, c, before);
  const bool both_ran = wanted.outcome.status == Status::done && got.outcome.status == Status::done;
  if (both_ran && got.memory.buffers == wanted.memory.buffers) {
    return check_repeats(target, c, before, got);
  }

  const DeviceInfo& device = target.device();
  const DType result = before.destination.element.dtype;
  const bool has_leeway = c.op && (is_float(result) || is_complex(result));
  if (both_ran && !has_leeway) {
    return check({{}, std::move(wanted.memory), {}}, before, got, device);
  }

  const bool long_sum = both_ran && (c.op == Op::sum || c.op == Op::mean) && is_float(result) &&
                        !c.init && element_count(c.shape) > oracle_elements;
  Judgement judgement =
      check(long_sum ? expect_near(c, before, wide_sums(reference, on_one_thread, false),
                                   wide_sums(reference, on_one_thread, true))
                     : expect(c, before, device.max_block_size),
            before, got, device);
  return judgement.verdict == Verdict::pass ? check_repeats(target, c, before, got) : judgement;
}

}  // namespace flipfold::conformance
