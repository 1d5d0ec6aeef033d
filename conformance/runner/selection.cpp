#include "runner/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "targets/support.hpp"

namespace flipfold::conformance {
namespace {

bool has(const std::vector<std::string>& chosen, std::string_view name) {
  return chosen.empty() || std::find(chosen.begin(), chosen.end(), name) != chosen.end();
}

std::vector<std::string> select_names(const std::vector<std::string>& values, const auto& name_of) {
  std::vector<std::string> names;
  for (const std::string& value : values) {
    const auto words = split(value, ", ");
    for (const std::string_view word : words.empty() ? std::vector<std::string_view>{""} : words)
      names.emplace_back(name_of(word));
  }
  return names;
}

}  // namespace

bool Selection::takes(const Case& c) const {
  return has(ops, op_name(c.op)) && has(types, type_name(c.element));
}

bool Selection::takes(std::string_view clause) const {
  return std::any_of(clauses.begin(), clauses.end(),
                     [&](const Clause* one) { return one->id == clause; });
}

bool matches_glob(const std::string& glob, std::string_view text) {
  return fnmatch(glob.c_str(), std::string(text).c_str(), 0) == 0;
}

std::vector<const Clause*> select_clauses(const std::vector<std::string>& filters) {
  const auto matches = [](const std::string& filter, const Clause& clause) {
    return clause.id.starts_with(filter + ".") || matches_glob(filter, clause.id);
  };
  for (const std::string& filter : filters) {
    if (std::none_of(clauses().begin(), clauses().end(),
                     [&](const Clause& one) { return matches(filter, one); })) {
      detail::refuse("--filter is ", quote(filter), ", which matches no clause; ids look like ",
                     clauses().front().id);
    }
  }
  std::vector<const Clause*> selected;
  for (const Clause& clause : clauses()) {
    if (filters.empty() ||
        std::any_of(filters.begin(), filters.end(),
                    [&](const std::string& filter) { return matches(filter, clause); })) {
      selected.push_back(&clause);
    }
  }
  return selected;
}

std::vector<std::string> select_ops(const std::vector<std::string>& values) {
  return select_names(values, [](std::string_view word) {
    return op_name(parse_op_or_reverse("--op, if not reverse,", word));
  });
}

std::vector<std::string> select_types(const std::vector<std::string>& values) {
  return select_names(values, [](std::string_view word) {
    return type_name(parse_element("--type", detail::lowercase(word) == "bytes" ? "bytes1" : word));
  });
}

Shard::Shard(std::string_view text) {
  if (const auto parts = split(text, "/"); parts.size() == 2) {
    number = parse_integer("--shard", parts[0]);
    count = parse_integer("--shard", parts[1]);
  }
  if (number < 1 || number > count)
    detail::refuse("--shard is ", quote(text), ", but takes I/N, with I from 1 to N");
}

}  // namespace flipfold::conformance
