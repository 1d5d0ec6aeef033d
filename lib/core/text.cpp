#include "core/text.hpp"

#include <array>
#include <charconv>

#include "flipfold/options.hpp"

namespace flipfold {
namespace {

std::string shortest(auto number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::string shortest(std::complex<double> number) {
  const std::string imaginary = shortest(number.imag());
  return shortest(number.real()) + (imaginary.front() == '-' ? "" : "+") + imaginary + "j";
}

}  // namespace

std::string to_string(const IndexList& list) {
  std::string text = "[";
  for (const std::int64_t value : list) {
    if (text.size() > 1) text += ',';
    text += std::to_string(value);
  }
  return text + "]";
}

std::string to_string(Element element) {
  return element.dtype == DType::opaque ? detail::concat("bytes", element.size)
                                        : std::string(name(element.dtype));
}

std::string to_string(const Scalar& scalar) {
  return std::visit([](auto number) { return shortest(number); }, scalar.value());
}

}  // namespace flipfold
