#include "adapters/auth/exec_plugin.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "reckon/clock.h"
#include "reckon/text.h"
#include "reckon/yaml.h"
#include "store/io/files.h"

namespace reckon {
namespace {

constexpr size_t kMostOutput = size_t{1} << 20;
constexpr int kPollMilliseconds = 20;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_for(const ExecPlugin& plugin) {
  std::vector<std::string> variables = plugin.environment;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view variable = *inherited;
    const auto same_name = [&](const std::string& own) {
      return own.starts_with(variable.substr(0, variable.find('=') + 1));
    };
    if (std::ranges::none_of(plugin.environment, same_name)) variables.emplace_back(variable);
  }
  return variables;
}

// In a process group of its own, so that a deadline ends its children too, and with the signals that we block restored.
Result<pid_t> spawn(const ExecPlugin& plugin, int output) {
  std::vector<std::string> words = plugin.arguments;
  words.insert(words.begin(), plugin.command);
  std::vector<std::string> variables = environment_for(plugin);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int error = posix_spawnp(&child, plugin.command.c_str(), &files, &attributes, pointers_to(words).data(),
                                 pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  return fail("cannot be run: " + std::generic_category().message(error), plugin.install_hint);
}

// Takes what has been written, after waiting a moment for it. Closes `pipe` at its end.
bool read_some(Descriptor& pipe, std::string& output) {
  pollfd wanted{pipe.get(), POLLIN, 0};
  if (poll(&wanted, 1, kPollMilliseconds) <= 0) return false;
  std::array<char, 4096> buffer{};
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) {
    output.append(buffer.data(), count);
  } else {
    pipe = Descriptor();
  }
  return count > 0;
}

Result<std::string> output_of(const ExecPlugin& plugin, Duration limit, const std::atomic<bool>& abandoned) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("make", "a pipe");
  Descriptor pipe(ends[0]);
  const Result<pid_t> child = spawn(plugin, Descriptor(ends[1]).get());
  RECKON_TRY(child);

  const Duration deadline = steady_time() + limit;
  std::string output;
  int status = 0;
  while (waitpid(*child, &status, WNOHANG) == 0) {
    read_some(pipe, output);
    if (output.size() <= kMostOutput && steady_time() < deadline && !abandoned) continue;
    kill(-*child, SIGKILL);
    waitpid(*child, &status, 0);
    return fail(output.size() > kMostOutput ? "printed too much" : "did not finish within " + format_duration(limit));
  }
  while (pipe && output.size() <= kMostOutput && read_some(pipe, output)) {
  }
  if (!WIFEXITED(status)) return fail(fmt::format("was ended by signal {}", WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) return fail(fmt::format("ended with status {}", WEXITSTATUS(status)));
  return output;
}

Result<ExecCredential> credential_in(std::string_view output, std::string_view api_version) {
  const Value printed = parse_first_yaml_document(output).value_or(Value());
  if (printed["kind"].or_else("ExecCredential").str() != "ExecCredential" ||
      printed["apiVersion"].str() != api_version) {
    return fail(fmt::format("did not print an ExecCredential of {}", api_version));
  }
  const Value status = printed["status"];
  ExecCredential credential{
      std::string(trim(status["token"].str())), std::string(status["clientCertificateData"].str()),
      std::string(status["clientKeyData"].str()), parse_time(status["expirationTimestamp"].str()).value_or(0)};
  if (credential.certificate.empty() != credential.key.empty() ||
      (credential.token.empty() && credential.key.empty())) {
    return fail("printed neither a token nor a certificate with its key");
  }
  return credential;
}

}  // namespace

Result<ExecCredential> run_exec_plugin(const ExecPlugin& plugin, Duration limit, const std::atomic<bool>& abandoned) {
  const Result<std::string> output = output_of(plugin, limit, abandoned);
  Result<ExecCredential> credential = output ? credential_in(*output, plugin.api_version) : fail(output.error());
  if (credential) return credential;
  return fail(fmt::format("the credential plugin {} {}", plugin.command, credential.error().message),
              credential.error().advice);
}

}  // namespace reckon
