// The commands on a .npy file: reverse, rot90, transpose and reduce.
#include <fmt/format.h>

#include <list>

#include "api/rot90.hpp"
#include "cases/literal.hpp"
#include "cases/words.hpp"
#include "command/commands.hpp"
#include "command/console.hpp"
#include "command/run_options.hpp"
#include "command/sum_in_pieces.hpp"
#include "core/reverse_plan.hpp"
#include "core/text.hpp"
#include "files/npy.hpp"
#include "files/output_file.hpp"
#include "files/paths.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::conformance {
namespace {

template <class T>
std::optional<T> parsed(const char* option, const Given& text,
                        T (*parse)(std::string_view, std::string_view)) {
  return text ? std::optional(parse(option, *text)) : std::nullopt;
}

Case options_of(const ArrayArguments& a) {
  Case c;
  c.dims = parsed("--dims", a.dims, parse_list);
  c.range = parsed("--range", a.range, parse_range);
  c.keepdims = a.keepdims;
  c.exact = a.exact;
  c.correction = parsed("--correction", a.correction, parse_real);
  c.skip_nan = a.skip_nan;
  c.batch_invariant = a.batch_invariant;
  c.map = parsed("--map", a.map, parse_map).value_or(Map::identity);
  c.init = parsed("--init", a.init, parse_scalar);
  c.dtype = parsed("--dtype", a.dtype, parse_dtype);
  c.items_per_thread = parsed("--items-per-thread", a.items_per_thread, parse_integer);
  c.block_size = parsed("--block-size", a.block_size, parse_integer);
  c.threads = parsed("--threads", a.threads, parse_integer);
  if (a.output) reserve_output(*a.output);
  return c;
}

/// An array that is to be reduced, or is an option of that.
NpyReader open_numbers(const std::string& path) {
  NpyReader reader(path);
  if (reader.header().element.dtype == DType::opaque) {
    detail::refuse(quote(path), " has type ", quote(reader.header().descr),
                   ", which can be reversed but not reduced");
  }
  return reader;
}

NpyFile read_numbers(NpyReader reader, const Device& device, std::string_view advice = {}) {
  NpyFile file = reader.read_all(device, advice);
  file.to_native_order();
  return file;
}

void reserve_indices(const std::string& path, const Given& output) {
  reserve_output(path);
  if (!output && is_standard_output(path))
    detail::refuse("--indices is standard output, where the values are printed; give them -o");
  std::error_code ignored;  // Both paths have been found writable.
  const auto file_of = [&](const std::string& name) {
    return weakly_canonical(absolute(follow_links(name, ignored)), ignored);
  };
  if (output && !is_stream(path) && file_of(path) == file_of(*output))
    detail::refuse("--indices and -o are both ", quote(path), ", but each needs a file of its own");
}

/// As nested lists, with a line for each innermost one. An array of rank 0 is just its element.
void print_array(const AnyConstView& array) {
  if (array.size() == 0) {
    fmt::print("[]\n");
    return;
  }
  const Element element = array.layout().element();
  const auto* const bytes = static_cast<const std::byte*>(array.data());
  // How many lists start at, or end just before, a position.
  const auto lists_at = [&](std::int64_t position) {
    int lists = 0;
    for (; lists < array.rank() && position % array.shape()[array.rank() - 1 - lists] == 0;
         ++lists) {
      position /= array.shape()[array.rank() - 1 - lists];
    }
    return lists;
  };
  for (std::int64_t i = 0; i < array.size(); ++i) {
    const int opened = lists_at(i);
    const int closed = lists_at(i + 1);
    const std::byte* const at = bytes + i * element.size;
    fmt::print("{}{}{}{}{}", std::string(opened == 0 ? 0 : array.rank() - opened, ' '),
               std::string(opened, '['),
               element.dtype == DType::boolean ? fmt::format("{}", *at != std::byte{0})
                                               : format_literal(at, element, false),
               std::string(closed, ']'),
               i + 1 == array.size() ? "\n"
               : closed > 0          ? ",\n"
                                     : ", ");
  }
}

/// To a file, or else to standard output as text.
void deliver(const AnyArray& result, const Given& path, const InputFile& input) {
  if (path)
    return write_npy(*path, NpyHeader::of(result.dtype(), result.shape()), result.view(), &input);
  if (result.view().address().host != nullptr) return print_array(result.view());
  const AnyArray on_host = result.download();
  print_array(on_host.view());
}

/// Copies the input into another shape, by the reverse that `arrange(view, options)` sets up. The
/// result keeps the file's type, byte order and memory order.
int rearrange(const ArrayArguments& arguments, const auto& arrange) {
  ReverseOptions options = reverse_options(options_of(arguments));
  const Device device = Device::open(arguments.device);
  warn_of_unused_profile(device.info());
  NpyFile file = read_npy(arguments.input, device);
  if (file.header.element.size == 0) {
    detail::refuse(quote(arguments.input), " has type ", quote(file.header.descr),
                   ", which has no bytes to move");
  }
  const AnyConstView source = arrange(file.view(), options);
  NpyHeader header = file.header;
  header.shape = source.shape();
  AnyArray result = device.allocate(header.element, header.shape);
  const AnyView destination = result.view().reinterpret(header.layout());
  if (arguments.explain) say_text(explain_reverse(destination, source, options));
  reverse(destination, source, options);
  write_npy(arguments.output.value_or(""), header, result.view(), file.rest.get());
  return exit_success;
}

}  // namespace

int run_rot90(const ArrayArguments& arguments) {
  const std::int64_t turns = parsed("--turns", arguments.turns, parse_integer).value_or(1);
  return rearrange(arguments, [&](const AnyConstView& array, ReverseOptions& options) {
    const detail::Rotation rotation(
        array, {.turns = turns, .dims = options.dims.is_all() ? Dims{0, 1} : options.dims});
    options.dims = rotation.options.dims;
    return rotation.source;
  });
}

int run_transpose(const ArrayArguments& arguments) {
  return rearrange(arguments, [](const AnyConstView& array, ReverseOptions& options) {
    IndexList order = options.dims;
    for (int d = array.rank() - 1; options.dims.is_all() && d >= 0; --d) order.push_back(d);
    options.dims = {};
    return array.permute(order);
  });
}

int run_reverse(const ArrayArguments& arguments) {
  const ReverseOptions options = reverse_options(options_of(arguments));
  const Device device = Device::open(arguments.device);
  warn_of_unused_profile(device.info());
  NpyFile file = read_npy(arguments.input, device);
  if (file.header.element.size == 0) {
    detail::checked_flips(file.header.shape, options);
  } else {
    if (arguments.explain) say_text(explain_reverse(file.view(), file.view(), options));
    reverse(file.view(), options);
  }
  write_npy(arguments.output.value_or(""), file.header, file.bytes.view(), file.rest.get());
  return exit_success;
}

int run_reduce(const ArrayArguments& arguments) {
  const Op op = parse_op("the operator", arguments.op);
  ReduceOptions options = reduce_options(options_of(arguments));
  if (arguments.indices) reserve_indices(*arguments.indices, arguments.output);
  const Device device = Device::open(arguments.device);
  warn_of_unused_profile(device.info());
  NpyReader reader = open_numbers(arguments.input);
  std::list<NpyFile> sides;
  const auto read_sides = [&] {
    const auto read = [&](const Given& path, const Device& to) -> OptionalInput {
      if (!path) return {};
      return sides.emplace_back(read_numbers(open_numbers(*path), to)).view();
    };
    options.where = read(arguments.where, device);
    options.weights = read(arguments.weights, device);
    options.segments = read(arguments.segments, Device::cpu());  // There they are checked.
  };

  // In a pipe, a mask may come after the array.
  const DType type = reader.header().element.dtype;
  const bool can_go_in_pieces =
      (op == Op::sum || op == Op::mean) && (is_float(type) || is_complex(type)) &&
      !arguments.segments && !arguments.indices && !arguments.explain &&
      (reader.can_seek() || !arguments.where) && reader.header().data_bytes() > piece_bytes;
  if (can_go_in_pieces && arguments.exact) {
    read_sides();
    deliver(sum_in_pieces(op, reader, device, options), arguments.output, reader.file());
    return exit_success;
  }
  NpyFile file = read_numbers(std::move(reader), device,
                              can_go_in_pieces ? "; with --exact it is read in pieces" : "");
  read_sides();
  const Layout layout = result_layout(op, file.header.layout(), options);
  AnyArray result = device.allocate(layout.element(), layout.shape());
  std::optional<AnyArray> indices;
  if (arguments.indices)
    options.indices = indices.emplace(device.allocate(DType::i64, layout.shape())).view();
  if (arguments.explain) say_text(explain_reduce(op, result, file.view(), options));
  reduce(op, result, file.view(), options);

  if (indices && arguments.indices) deliver(*indices, arguments.indices, *file.rest);
  deliver(result, arguments.output, *file.rest);
  return exit_success;
}

}  // namespace flipfold::conformance
