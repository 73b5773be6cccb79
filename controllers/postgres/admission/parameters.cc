#include "controllers/postgres/admission/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/protocol/quantity.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::pair<std::string_view, std::string_view> kDefaults[] = {
    {"archive_mode", "on"},
    {"archive_timeout", "5min"},
    {"dynamic_shared_memory_type", "posix"},
    {"full_page_writes", "on"},
    {"log_destination", "csvlog"},
    {"log_directory", "/controller/log"},
    {"log_filename", "postgres"},
    {"log_rotation_age", "0"},
    {"log_rotation_size", "0"},
    {"log_truncate_on_rotation", "false"},
    {"logging_collector", "on"},
    {"max_parallel_workers", "32"},
    {"max_replication_slots", "32"},
    {"max_worker_processes", "32"},
    {"shared_memory_type", "mmap"},
    {"shared_preload_libraries", ""},
    {"ssl_max_protocol_version", "TLSv1.3"},
    {"ssl_min_protocol_version", "TLSv1.3"},
    {"wal_keep_size", "512MB"},
    {"wal_level", "logical"},
    {"wal_log_hints", "on"},
    {"wal_receiver_timeout", "5s"},
    {"wal_sender_timeout", "5s"},
};

// These may appear only with their default, if they have one. So may archive_mode, which the defaulter overwrites.
constexpr std::string_view kFixed =
    "allow_system_table_mods archive_cleanup_command archive_command bonjour bonjour_name cluster_name "
    "config_file data_directory data_sync_retry event_source external_pid_file hba_file hot_standby ident_file "
    "jit_provider listen_addresses log_destination log_directory log_file_mode log_filename log_rotation_age "
    "log_rotation_size log_truncate_on_rotation logging_collector port primary_conninfo primary_slot_name "
    "promote_trigger_file recovery_end_command recovery_min_apply_delay recovery_target recovery_target_action "
    "recovery_target_inclusive recovery_target_lsn recovery_target_name recovery_target_time recovery_target_timeline "
    "recovery_target_xid restart_after_crash restore_command shared_preload_libraries ssl ssl_ca_file ssl_cert_file "
    "ssl_crl_file ssl_dh_params_file ssl_ecdh_curve ssl_key_file ssl_passphrase_command "
    "ssl_passphrase_command_supports_reload ssl_prefer_server_ciphers stats_temp_directory synchronized_standby_slots "
    "synchronous_standby_names syslog_facility syslog_ident syslog_sequence_numbers syslog_split_messages "
    "temp_tablespaces unix_socket_directories unix_socket_group unix_socket_permissions";

constexpr std::string_view kTrueWords = "1 on y ye yes t tr tru true";
constexpr std::string_view kFalseWords = "0 of off n no f fa fal fals false";

bool is_identifier(std::string_view text) {
  return !text.empty() && text.find_first_of("0123456789$") != 0 &&
         to_lower(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789$") == std::string::npos;
}

bool is_parameter_name(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '.');
  return (parts.size() == 1 || parts.size() == 2) && std::ranges::all_of(parts, is_identifier);
}

void refuse(Verdict& verdict, std::string_view name, std::string_view why) {
  verdict.problems.push_back({fmt::format("spec.postgresql.parameters.{}", name), std::string(why)});
}

void check_names(const Value& parameters, Verdict& verdict) {
  const Value defaults = with_default_parameters({});
  for (const auto& [name, value] : parameters.members()) {
    if (!is_parameter_name(name)) {
      refuse(verdict, name, "is not the name of a PostgreSQL parameter");

    } else if (has_word(kFixed, name) && value != defaults[name]) {
      refuse(verdict, name, "is fixed by the instance manager; remove it");
    }
  }
}

void check_switches(const Value& parameters, int64_t instances, bool is_replica, Verdict& verdict) {
  const Value level = parameters["wal_level"];
  if (level == "minimal" && instances == 1 && !is_replica && parameters["archive_mode"] == "off") {
    if (parameters["max_wal_senders"] != "0") refuse(verdict, "max_wal_senders", "must be 0 with wal_level minimal");
  } else if (level && level != "logical" && level != "replica") {
    refuse(verdict, "wal_level", "must be logical or replica");
  }
  for (const std::string_view name : {"hot_standby_feedback", "sync_replication_slots", "wal_log_hints"}) {
    const std::string word = to_lower(parameters[name].str());
    if (!parameters[name] || has_word(kTrueWords, word)) continue;
    if (!has_word(kFalseWords, word)) {
      refuse(verdict, name, "must be on or off");
    } else if (name == "wal_log_hints" && instances > 1) {
      refuse(verdict, name, "must be on with more than one instance, or an old primary cannot rejoin");
    }
  }
}

// Logical slots survive a failover by PostgreSQL 17's own means, or by an extension's.
void check_failover_slots(const Value& spec, const Value& parameters, Verdict& verdict) {
  const auto is_on = [&](std::string_view name) { return has_word(kTrueWords, to_lower(parameters[name].str())); };
  const Value slots = spec.at("/replicationSlots/highAvailability");
  const bool extension = std::ranges::any_of(
      parameters.shape().children(), [](const Value& name) { return name.str().starts_with("pg_failover_slots."); });
  if (!extension && !slots["synchronizeLogicalDecoding"].is_true()) return;
  if (!extension && requested_major(spec) < 17) {
    verdict.problems.push_back({"spec.replicationSlots.highAvailability.synchronizeLogicalDecoding",
                                "needs PostgreSQL 17, or pg_failover_slots"});
    return;
  }
  if (!is_on("hot_standby_feedback"))
    refuse(verdict, "hot_standby_feedback", "must be on to synchronize logical slots");
  if (!extension && !is_on("sync_replication_slots"))
    refuse(verdict, "sync_replication_slots", "must be on to synchronize logical slots");
  if (extension && slots["enabled"] == false)
    verdict.problems.push_back(
        {"spec.replicationSlots.highAvailability.enabled", "must be true with pg_failover_slots"});
}

// What the Pod asks for that can hold shared buffers, or 0 if it asks for none.
double room_for_buffers(const Value& resources) {
  double huge_pages = 0;
  for (const std::string_view name : {"hugepages-2Mi", "hugepages-1Gi"}) {
    huge_pages += parse_quantity(resources["limits"][name].or_else(resources["requests"][name])).value_or(0);
  }
  const double memory = parse_quantity(resources.at("/requests/memory")).value_or(0);
  return memory == 0 ? 0 : std::max(memory, huge_pages);
}

void check_sizes(const Value& spec, const Value& parameters, Verdict& verdict) {
  const auto size = [&](std::string_view name, std::string_view fallback) {
    const std::optional<double> bytes = parse_postgres_size(parameters[name].or_else(fallback).str());
    if (!bytes) refuse(verdict, name, "must be a size such as 128MB");
    return bytes.value_or(0);
  };
  const double least = size("min_wal_size", "80MB");
  const double most = size("max_wal_size", "1GB");
  if (most != 0 && least >= most) {
    refuse(verdict, "min_wal_size", "(80MB by default) must be below max_wal_size (1GB by default)");
  }
  const Storage last = storage_in(spec).back();
  const double volume = last.role == kWalRole ? parse_quantity(last.size()).value_or(0) : 0;
  for (const auto& [name, bytes] : {std::pair("min_wal_size", least), {"max_wal_size", most}}) {
    if (volume != 0 && !parameters[name].empty() && bytes >= volume)
      refuse(verdict, name, "must be below the size of walStorage");
  }
  if (const double room = room_for_buffers(spec["resources"]); size("shared_buffers", "0") > room && room != 0) {
    verdict.problems.push_back({"spec.resources.requests.memory", "must cover shared_buffers"});
  }
}

}  // namespace

Value with_default_parameters(Value parameters) {
  for (const auto& [name, value] : kDefaults) {
    if (!parameters[name]) parameters = parameters.with_member(name, value);
  }
  return parameters;
}

void check_parameters(const Value& spec, bool is_replica, Verdict& verdict) {
  const Value parameters = spec.at("/postgresql/parameters");
  check_names(parameters, verdict);
  check_switches(parameters, spec["instances"].integer(1), is_replica, verdict);
  check_failover_slots(spec, parameters, verdict);
  check_sizes(spec, parameters, verdict);
}

}  // namespace reckon::postgres
