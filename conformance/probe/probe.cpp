#include "probe/probe.hpp"

#include <fmt/format.h>

#include "probe/comparison.hpp"
#include "probe/questions.hpp"

namespace flipfold::conformance {
namespace {

/// Whether the result would show a change in the order of the arithmetic. A 16-bit one hides nearly
/// every rounding of an f32, unless its terms cancel.
bool can_show_changes(const Case& c) {
  const bool rounds =
      detail::facts(detail::facts(c.op.value()).combine).method == detail::Method::arithmetic;
  const DType result = destination_element(c).dtype;
  return c.cancelling || c.exact || !rounds || !is_float(result) || size_of(result) > 2;
}

class Prober {
 public:
  Prober(WorkerTarget& target, const std::string& line, double seconds)
      : specimen_(target, parse_case(line)),
        result_{.case_line = line},
        end_(Clock::now() +
             std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds))) {}

  ProbeResult run(bool batch_only) {
    ask("repeatable", 0.3, [&] { probe_repeats(); });
    if (!result_.repeatable) return result_;
    if (!batch_only) {
      ask_if_repeatable("layout_invariant", 0.4, [&] { probe_layouts(specimen_, result_); });
      ask("accumulator_bits", 0.3, [&] { probe_accumulator(specimen_, result_); });
    }
    // The tree of a long row may take all the time that there is.
    const bool is_long = specimen_.terms() > 1 << 14;
    if (!is_long) probe_chain(0.5);
    ask_if_repeatable("batch_invariant", 1, [&] { probe_batches(specimen_, result_); });
    if (is_long) probe_chain(1);
    withdraw_what_is_unproven();
    return result_;
  }

 private:
  using Clock = Specimen::Clock;

  /// It has this share of the time that is left.
  void ask(const char* field, double share, const auto& question) {
    const Clock::time_point now = Clock::now();
    specimen_.set_deadline(now + std::chrono::duration_cast<Clock::duration>((end_ - now) * share));
    try {
      question();
    } catch (const CannotTell& reason) {
      const bool is_half_told =
          field == std::string_view("batch_invariant") && result_.batch_invariant;
      result_.notes.push_back(
          fmt::format("{} is not known: {}.", is_half_told ? "first_batch" : field, reason.what()));
    } catch (const DoesNotRepeat& found) {
      result_.repeatable = false;
      result_.replays["repeatable"] = found.difference;
    }
  }

  void ask_if_repeatable(const char* field, double share, const auto& question) {
    if (result_.repeatable == true) ask(field, share, question);
  }

  /// Also in a new process, where addresses and seeds are others.
  void probe_repeats() {
    specimen_.set_deadline(end_);
    const Results first = specimen_.run(specimen_.call());
    require_repeats(specimen_, first, 2);
    specimen_.restart_worker();
    require_repeats(specimen_, first, 1);
    for (std::int64_t row = 0; row < specimen_.rows(); row += specimen_.outputs())
      require_repeats(specimen_, specimen_.run(specimen_.in_batch(specimen_.outputs(), row)), 1);
    result_.repeatable = true;
    specimen_.set_deadline(Clock::now() + (end_ - Clock::now()) / 10);
    try {
      require_repeats(specimen_, first, affordable_calls(first.call, 8, 200));
    } catch (const OutOfTime&) {
      return;  // Those are more than the answer needs.
    }
  }

  void probe_chain(double share) {
    if (const std::optional<std::int64_t> bits = result_.accumulator_bits) {
      ask_if_repeatable("longest_chain", share,
                        [&] { result_.longest_chain = find_longest_chain(specimen_, *bits); });
    }
  }

  void withdraw_what_is_unproven() {
    if (result_.repeatable == false) {
      result_.batch_invariant = result_.layout_invariant = std::nullopt;
      result_.first_batch = result_.longest_chain = std::nullopt;
      std::erase_if(result_.replays, [](const auto& one) { return one.first != "repeatable"; });
      result_.notes.emplace_back(
          "Its bits change by themselves, so no change can be put down to the batch or the layout, "
          "and it has no one tree.");
    }
    if (can_show_changes(specimen_.call())) return;
    for (std::optional<bool>* const answer :
         {&result_.repeatable, &result_.batch_invariant, &result_.layout_invariant}) {
      if (*answer == true) answer->reset();
    }
    result_.first_batch.reset();
    result_.notes.emplace_back(
        "A 16-bit result of this operator hides nearly every change, so only a change that was "
        "seen is reported. Try it with dtype=f32.");
  }

  Specimen specimen_;
  ProbeResult result_;
  Clock::time_point end_;
};

}  // namespace

std::vector<std::string> default_probe_lines() {
  return {"sum f32[64,4096] dims=1", "sum bf16[64,4096] dims=1", "var f32[32,4096] dims=1",
          "sum f32[2048,32] dims=0", "sum f32[64,151936] dims=1"};
}

bool can_probe(WorkerTarget& target, const Case& c) {
  const Specimen specimen(target, c);
  return specimen.takes(specimen.call());
}

ProbeResult probe(WorkerTarget& target, const std::string& line, const ProbeOptions& options) {
  return Prober(target, line, options.seconds).run(options.batch_only);
}

}  // namespace flipfold::conformance
