#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "reckon/value.h"

namespace reckon {

enum class Scope : uint8_t { kNamespaced, kCluster };

// Declare each as a constant.
struct Kind {
  std::string_view api_version;
  std::string_view kind;
  std::string_view resource;  // The plural, for RBAC rules and command lines. Requests go by discovery.
  Scope scope = Scope::kNamespaced;
  bool has_status = true;  // As a subresource.

  // Every API version that the controller can work with, newest first, `api_version` among them. Reads and tasks then
  // use the newest that the cluster serves, and the kind is listed whole.
  std::span<const std::string_view> versions = {};

  bool has_version(std::string_view version) const;
};

constexpr Kind kSecret{"v1", "Secret", "secrets", Scope::kNamespaced, false};
constexpr Kind kConfigMap{"v1", "ConfigMap", "configmaps", Scope::kNamespaced, false};
constexpr Kind kService{"v1", "Service", "services"};
constexpr Kind kNamespace{"v1", "Namespace", "namespaces", Scope::kCluster};
constexpr Kind kNode{"v1", "Node", "nodes", Scope::kCluster};

// "apps" for "apps/v1", "" for "v1".
std::string_view group_of(std::string_view api_version);

// A kind in a cluster, as one value. The cluster is "" for our own; see cluster_behind().
Value type_of(std::string_view api_version, std::string_view kind, std::string_view cluster = {});
inline Value type_of(const Kind& kind) { return type_of(kind.api_version, kind.kind); }

// Names another cluster by the Secret that holds its kubeconfig, so that no decision depends on the credentials.
std::string cluster_behind(std::string_view secret_namespace, std::string_view secret_name, std::string_view data_key);

// Names an object, or a question. Cheap to copy, compare and hash.
class Key {
 public:
  Key() = default;
  Key(Value type, Value ns, Value name) : type_(std::move(type)), ns_(std::move(ns)), name_(std::move(name)) {}
  Key(const Kind& kind, std::string_view ns, std::string_view name)
      : Key(type_of(kind), kind.scope == Scope::kCluster ? "" : ns, name) {}

  // From the object's own apiVersion, kind and metadata.
  static Key of(const Value& object);

  explicit operator bool() const { return static_cast<bool>(type_); }
  std::string_view api_version() const { return type_.item(0).str(); }
  std::string_view group() const { return group_of(api_version()); }
  std::string_view kind() const { return type_.item(1).str(); }
  std::string_view cluster() const { return type_.item(2).str(); }
  std::string_view ns() const { return ns_.str(); }
  std::string_view name() const { return name_.str(); }
  bool is_question() const { return name_.is_object(); }

  const Value& type() const { return type_; }
  const Value& ns_value() const { return ns_; }
  const Value& name_value() const { return name_; }

  // "Kind namespace/name". It never holds a question's arguments.
  std::string to_string() const;

  bool operator==(const Key&) const = default;
  bool operator<(const Key& other) const;

 private:
  Value type_;
  Value ns_;
  Value name_;
};

struct KeyHash {
  size_t operator()(const Key& key) const noexcept {
    return (size_t{key.name_value().identity()} * 0x9E3779B1) + (size_t{key.ns_value().identity()} * 0x85EBCA77) +
           key.type().identity();
  }
};

}  // namespace reckon
