// Finds the tree in which a target adds an output's terms, and so its longest chain of additions.
//
// A tree is split at a subtree of about half its terms, which then counts as one term of the rest.
// A kernel repeats itself, so each part is first compared with the parts of its size that are
// known, and with a running total. That takes far fewer calls than asking about every addition.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "generators/rng.hpp"
#include "probe/questions.hpp"
#include "probe/subtree_oracle.hpp"
#include "probe/summation_tree.hpp"

namespace flipfold::conformance {
namespace {

/// Of a part's additions, this many are compared with a known tree's: the highest, the lowest, and
/// others at random.
constexpr std::int64_t additions_compared = 128;
constexpr std::int64_t extremes_compared = 24;
constexpr std::int64_t splits_tried = 16;
constexpr std::int64_t terms_sampled = 24;

/// A part is the positions of some terms, in rising order.
class TreeFinder {
 public:
  explicit TreeFinder(SubtreeOracle& oracle) : oracle_(oracle) {}

  Tree find(const Index& part) {
    const std::int64_t size = std::ssize(part);
    if (size <= 2) return Tree::running_total(size, false);
    std::vector<Tree>& known = known_[size];
    if (known.empty()) known = {Tree::running_total(size, true), Tree::running_total(size, false)};
    for (std::size_t i = known.size(); i-- > 0;) {
      if (agrees(known[i], part, extremes_compared / 4) &&
          agrees(known[i], part, additions_compared))
        return known[i];
    }
    return known.emplace_back(find_by_splitting(part));
  }

  /// Whether up to `count` of the tree's additions are as the target makes them.
  bool agrees(const Tree& tree, const Index& part, std::int64_t count) {
    std::vector<Question> questions;
    std::vector<Answer> due;
    const std::int64_t size = std::ssize(part);
    for (const auto& [first, middle, last] : some_additions(tree, count)) {
      const std::int64_t a = rng_.between(first, middle - 1);
      const std::int64_t b = rng_.between(middle, last - 1);
      // One of the two neighbours is in the other operand of the next addition.
      Index leaves{first - 1, last, first, last - 1};
      while (std::ssize(leaves) < 2 * oracle_.width())
        leaves.insert(leaves.end(), {rng_.between(first, last - 1), rng_.between(0, size - 1)});
      Question& question =
          questions.emplace_back(Question{part[tree.leaves[a]], part[tree.leaves[b]], {}});
      Answer& inside = due.emplace_back();
      for (const std::int64_t leaf : leaves) {
        if (leaf < 0 || leaf == size || leaf == a || leaf == b ||
            std::ssize(inside) == oracle_.width() ||
            std::ranges::count(question.others, part[tree.leaves[leaf]]) != 0)
          continue;
        question.others.push_back(part[tree.leaves[leaf]]);
        inside.push_back(first <= leaf && leaf < last);
      }
    }
    return oracle_.ask(questions) == due;
  }

 private:
  std::vector<Addition> some_additions(const Tree& tree, std::int64_t count) {
    if (std::ssize(tree.additions) <= count) return tree.additions;
    std::vector<Addition> some;
    if (count > 2 * extremes_compared) {
      std::vector<Addition> all = tree.additions;
      std::ranges::sort(
          all, {}, [](const Addition& one) { return std::pair(one.last - one.first, one.first); });
      some.assign(all.begin(), all.begin() + extremes_compared);
      some.insert(some.end(), all.end() - extremes_compared, all.end());
    }
    while (std::ssize(some) < count) some.push_back(rng_.pick(tree.additions));
    return some;
  }

  /// Some of the part's terms, spread over all of it, but neither `a` nor `b`.
  Question about(const Index& part, std::int64_t a, std::int64_t b, std::int64_t most) {
    const std::int64_t size = std::ssize(part);
    const std::int64_t count = std::min(size, most);
    Question question{part[a], part[b], {}};
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t leaf = rng_.between(i * size / count, (i + 1) * size / count - 1);
      if (leaf != a && leaf != b) question.others.push_back(part[leaf]);
    }
    return question;
  }

  /// Two terms whose least subtree is not the whole part, and is near to half of it. A regular
  /// choice comes first, so that the parts' sizes repeat.
  std::pair<std::int64_t, std::int64_t> choose_split(const Index& part) {
    const std::int64_t size = std::ssize(part);
    std::vector<std::pair<std::int64_t, std::int64_t>> pairs{
        {0, std::max<std::int64_t>(size / 2 - 1, 1)}, {size / 2, size - 1}};
    for (int round = 0; round < 8; ++round, pairs.clear()) {
      while (std::ssize(pairs) < splits_tried) {
        const std::int64_t a = rng_.between(0, size - 1);
        const std::int64_t apart =
            rng_.chance(0.7) ? rng_.between(1, size - 1) : rng_.log_between(1, size - 1);
        pairs.emplace_back(a, (a + apart) % size);
      }
      std::vector<Question> questions;
      questions.reserve(pairs.size());
      for (const auto& [a, b] : pairs) questions.push_back(about(part, a, b, terms_sampled));
      std::optional<std::size_t> best;
      double least_distance = 1;
      for (std::size_t i = 0; const Answer& inside : oracle_.ask(questions)) {
        const double share = static_cast<double>(std::ranges::count(inside, true)) /
                             static_cast<double>(inside.size());
        const double distance = std::max(std::abs(share - 0.5), 0.2);
        if (share < 1 && distance < least_distance)
          std::tie(best, least_distance) = std::pair(i, distance);
        ++i;
      }
      if (best) return pairs[*best];
    }
    refuse_tree();
  }

  Tree find_by_splitting(const Index& part) {
    const auto [a, b] = choose_split(part);
    const Answer is_inside = oracle_.ask({about(part, a, b, std::ssize(part))})[0];
    Index inside;
    Index rest;  // With the first of those inside, which stands for them all.
    for (std::int64_t leaf = 0, asked = 0; leaf < std::ssize(part); ++leaf) {
      const bool is_in = leaf == a || leaf == b || is_inside[asked++];
      if (!is_in || inside.empty()) rest.push_back(leaf);
      if (is_in) inside.push_back(leaf);
    }
    if (inside.size() == part.size()) refuse_tree();
    const auto find_among = [&](const Index& leaves) {
      return find(Tree{leaves}.renamed(part).leaves).renamed(leaves);
    };
    const Tree subtree = find_among(inside);
    Tree tree = find_among(rest);
    tree.graft(inside[0], subtree);
    return tree;
  }

  SubtreeOracle& oracle_;
  std::map<std::int64_t, std::vector<Tree>> known_;  ///< By size.
  Rng rng_{0};
};

}  // namespace

std::int64_t find_longest_chain(Specimen& specimen, std::int64_t accumulator_bits) {
  SubtreeOracle oracle(specimen, accumulator_bits);
  TreeFinder finder(oracle);
  Index row(static_cast<std::size_t>(specimen.terms()));
  std::iota(row.begin(), row.end(), 0);
  const Tree tree = finder.find(row);
  if (!finder.agrees(tree, row, 4 * additions_compared)) refuse_tree();
  return tree.height();
}

}  // namespace flipfold::conformance
