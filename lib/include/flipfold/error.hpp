#pragma once

#include <stdexcept>

namespace flipfold {

/// The base of every exception that flipfold throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call breaks a rule of the spec. The message names the argument, its value and what is
/// allowed, and nothing was written.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// The call is valid, but needs something that this device lacks. Nothing was written.
class Unsupported : public Error {
 public:
  using Error::Error;
};

/// The device that was asked for is not there.
class DeviceNotFound : public Error {
 public:
  using Error::Error;
};

/// The host or the device has no room for an array or for scratch space.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The driver failed to compile, launch or transfer.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace flipfold
