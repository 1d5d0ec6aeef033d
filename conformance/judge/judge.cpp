#include "judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "cases/runs.hpp"
#include "judge/invariance.hpp"
#include "judge/loops.hpp"
#include "oracle/clause.hpp"

namespace flipfold::conformance {
namespace {

using Status = Outcome::Status;

/// What one call did.
struct Run {
  Outcome outcome;
  Memory memory;
};

Run run(Target& target, const Case& c, const Memory& before) {
  Run result;
  result.outcome = target.run(c, before, result.memory);
  return result;
}

/// Fails under `clause` if a byte of one buffer, from `first` to `last`, is not as in `wanted`.
Judgement check_bytes(const Block& wanted, const Memory& after, int buffer, std::int64_t first,
                      std::int64_t last, const char* clause) {
  const std::byte* const got = after.buffers[buffer].data();
  if (last == first || std::memcmp(got + first, wanted.data() + first, last - first) == 0)
    return {};
  const auto byte = std::mismatch(got + first, got + last, wanted.data() + first).first - got;
  const bool near_destination = buffer == after.destination.buffer;
  return {Verdict::fail,
          fmt::format("wrote a byte that is not an output, {} from the {}'s first element",
                      byte - (near_destination ? after.destination : after.source).first,
                      near_destination ? "destination" : "source"),
          clause};
}

Judgement check_buffer(const Block& wanted, const Memory& after, int buffer, const char* clause) {
  return check_bytes(wanted, after, buffer, 0, std::ssize(wanted), clause);
}

Judgement check_nothing_written(const Memory& before, const Memory& after) {
  Judgement first = check_buffer(before.buffers[0], after, 0, "call.refusal");
  return is_failure(first.verdict) ? first
                                   : check_buffer(before.buffers[1], after, 1, "call.refusal");
}

Judgement check_only_outputs_written(const Memory& before, const Memory& after) {
  constexpr const char* clause = "view.gaps";
  const Place& out = after.destination;
  const int other = 1 - out.buffer;
  if (Judgement wrote = check_buffer(before.buffers[other], after, other, clause);
      is_failure(wrote.verdict))
    return wrote;

  const Block& wanted = before.destination_buffer();
  // The indices are dense, and come after the destination.
  std::int64_t end = std::ssize(wanted);
  if (const std::optional<Place>& indices = after.indices) {
    const std::int64_t past =
        indices->first + element_count(indices->shape) * indices->element.size;
    if (Judgement wrote = check_bytes(wanted, after, out.buffer, past, end, clause);
        is_failure(wrote.verdict))
      return wrote;
    end = indices->first;
  }
  const std::int64_t bytes = element_count(out.shape) * out.element.size;
  if (bytes == 0) return check_bytes(wanted, after, out.buffer, 0, end, clause);
  if (out.strides == row_major_strides(out.shape)) {
    Judgement wrote = check_bytes(wanted, after, out.buffer, 0, out.first, clause);
    if (is_failure(wrote.verdict)) return wrote;
    return check_bytes(wanted, after, out.buffer, out.first + bytes, end, clause);
  }
  Block with_outputs = wanted;
  const Runs runs(out.strided_dims());
  with_known_size(
      out.element.size, [&, to = with_outputs.data(), from = after.at(out, 0)](auto size) {
        runs.for_each({out.first},
                      [&, stride = runs.along.stride.in](const Offsets& at, std::int64_t count) {
                        for (std::int64_t i = 0; i < count; ++i)
                          std::memcpy(to + at.in + i * stride, from + at.in + i * stride, size);
                      });
      });
  return check_bytes(with_outputs, after, out.buffer, 0, end, clause);
}

Judgement check_refusal(const std::vector<std::string>& invalid, const Outcome& outcome) {
  if (outcome.status != Status::refused)
    return {Verdict::fail, "did not refuse its invalid " + invalid.front()};
  for (const std::string& argument : invalid) {
    if (outcome.message.find(argument) != std::string::npos) return {};
  }
  return {Verdict::differs, fmt::format("does not name {}: {}", invalid.front(), outcome.message),
          "call.message"};
}

Judgement follows(const std::string& difference) {
  return {Verdict::differs, fmt::format("it follows {}, as it declares", difference),
          named_differences().at(difference)};
}

Judgement check_outputs(const Comparison& comparison, const Convention& needed,
                        const Memory& after) {
  if (const std::optional<WrongOutput>& wrong = comparison.wrong) {
    const Place& out = wrong->is_index ? after.indices.value() : after.destination;
    const std::byte* const got = after.at(out, out.locate(wrong->position));
    return {.verdict = Verdict::fail,
            .detail = fmt::format("at {}{}: got {}, expected {}", wrong->is_index ? "indices" : "",
                                  out.index_of(wrong->position),
                                  format_literal(got, out.element, true), wrong->due),
            .wrong = wrong};
  }
  if (needed.flushes_subnormals)
    return {Verdict::differs, "it flushes subnormals, as it declares", "device.subnormals"};
  if (!needed.differences.empty()) return follows(needed.differences.front());
  if (comparison.could_fail) return {};
  return {Verdict::inconclusive, "not judged, since the spec allows any answer to this case"};
}

Judgement check(const Case& meant, const Memory& before, const Run& got,
                const Differences& differences, const DeviceInfo& device, const Compare& compare) {
  const Status status = got.outcome.status;
  if (status >= Status::failed) return judge_outcome(got.outcome);
  if (status != Status::done) {
    if (Judgement wrote = check_nothing_written(before, got.memory); is_failure(wrote.verdict))
      return wrote;
  }
  if (status == Status::unsupported) return judge_outcome(got.outcome);
  // A call that only a difference makes valid may still be refused.
  const std::vector<std::string> invalid = invalid_arguments(
      meant, device.max_block_size, status == Status::refused ? Differences{} : differences);
  if (!invalid.empty()) return check_refusal(invalid, got.outcome);
  if (status == Status::refused) return judge_outcome(got.outcome);

  const std::vector<Convention> conventions =
      conventions_for(meant, differences, device.has_subnormals);
  const Comparison comparison = compare(got.memory, conventions);
  Judgement outputs = check_outputs(comparison, conventions[comparison.convention], got.memory);
  if (is_failure(outputs.verdict)) return outputs;
  Judgement rest = check_only_outputs_written(before, got.memory);
  return is_failure(rest.verdict) ? rest : outputs;
}

Judgement check_repeats(Target& target, const Case& c, const Memory& before, const Run& last) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the next call overwrites it.
  const Run first = last;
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

}  // namespace

Judgement undeclared() {
  return {Verdict::unsupported, "it does not declare that it supports this call"};
}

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

Comparison compare_by_the_spec(const Case& c, const Memory& before, const Memory& after,
                               std::span<const Convention> conventions,
                               std::int64_t most_for_the_oracle) {
  const std::int64_t size =
      std::max(element_count(c.shape), element_count(after.destination.shape));
  const bool by_loops = size > most_for_the_oracle && has_loops(c);
  return (by_loops ? compare_by_loops : compare_by_oracle)(c, before, after, conventions);
}

Judgement judge_call(Target& target, const Case& c, const Case& meant, const Memory& before,
                     const Differences& differences, const Compare& compare, Memory* after) {
  const Run got = run(target, c, before);
  Judgement judgement = check(meant, before, got, differences, target.device(), compare);
  if (is_failure(judgement.verdict)) judgement.log = got.outcome.log;
  if (after != nullptr) *after = got.outcome.status < Status::failed ? got.memory : before;
  if (c.twice && judgement.verdict <= Verdict::inconclusive) {
    if (Judgement second = check_repeats(target, c, before, got); is_failure(second.verdict))
      judgement = second;
  }
  if (c.batch_invariant && !is_failure(judgement.verdict) && got.outcome.status == Status::done &&
      meant.dims == c.dims) {
    Judgement alone = judge_outputs_alone(target, c, before, got.memory);
    if (alone.verdict > judgement.verdict) judgement = std::move(alone);
  }
  judgement.seconds = got.outcome.seconds;
  return judgement;
}

Judgement judge(Target& target, const Case& c, std::int64_t most_for_the_oracle, Memory* after) {
  const Support* const support = support_for(target.declaration().supports, c);
  if (support == nullptr) return undeclared();
  const Differences& differences = support->differences();
  const auto judge_as = [&](const Case& meant) {
    Case stored = meant;
    if (const std::optional<DType> narrow = support->narrow_positions(c)) stored.out_type = narrow;
    const Memory before = make_memory(stored);
    const Compare compare = [&](const Memory& got, std::span<const Convention> conventions) {
      return compare_by_the_spec(meant, before, got, conventions, most_for_the_oracle);
    };
    return judge_call(target, c, meant, before, differences, compare, after);
  };

  const Case meant = as_meant(c, differences);
  Judgement judgement = judge_as(meant);
  if (meant.dims == c.dims) return judgement;
  if (judgement.verdict == Verdict::pass) {
    const auto needed = std::find_if(differences.begin(), differences.end(), [&](const auto& one) {
      return as_meant(c, {one}).dims != c.dims;
    });
    return follows(*needed);
  }
  if (!is_failure(judgement.verdict)) return judgement;
  // The spec's own reading of `dims` can need another destination, and so another call.
  Judgement by_the_spec = judge_as(c);
  return is_failure(by_the_spec.verdict) ? judgement : by_the_spec;
}

}  // namespace flipfold::conformance
