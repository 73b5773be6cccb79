#include "adapters/cli/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "adapters/answers/builtin.h"
#include "adapters/cli/command.h"
#include "adapters/cli/commands.h"
#include "adapters/cli/progress.h"
#include "adapters/cli/version.h"
#include "core/base/text.h"

namespace reckon {
namespace {

constexpr int kErrorStatus = 2;

std::string overview(const std::vector<Command>& commands) {
  std::string text = "reckon is a Kubernetes operator that can show why it made every write.\n\nCommands:\n";
  for (const Command& command : commands) text += fmt::format("  {:11} {}\n", command.name, command.summary);
  return text +
         "\n'reckon COMMAND --help' has the flags and an example; 'reckon --version' prints the version.\n"
         "Exit status: 0 for success, 1 for a finding, 2 for an error.\n";
}

Result<Exit> dispatch(std::vector<std::string> words, std::span<const Controller> controllers) {
  const std::vector<Command> commands = all_commands();
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string first = words.empty() ? "" : words[0];
  if (first == "--version" || first == "version") {
    print(fmt::format("reckon {}\n", version()));
    return Exit::kSuccess;
  }
  if (first == "--help" || first == "-h" || first == "help") {
    print(overview(commands));
    return Exit::kSuccess;
  }
  // As with kubectl, flags may come before the command.
  const auto find_command = [&](const std::string& word) { return std::ranges::find(commands, word, &Command::name); };
  const auto is_command = [&](const std::string& word) { return find_command(word) != commands.end(); };
  const auto name = first.starts_with('-') ? std::ranges::find_if(words, is_command) : words.begin();
  if (name == words.end()) return fail("name a command; 'reckon --help' lists them");
  if (!is_command(*name)) return fail(fmt::format("there is no command \"{}\"; 'reckon --help' lists them", *name));

  const Command& command = *find_command(*name);
  words.erase(name);
  Result<Arguments> arguments = parse_arguments(command, std::move(words));
  RECKON_TRY(arguments);
  if (arguments->on("help")) {
    print(help_text(command));
    return Exit::kSuccess;
  }
  arguments->controllers = controllers;
  return command.run(*arguments);
}

}  // namespace

int run_program(int argc, char** argv, std::span<const Controller> controllers,
                std::span<const AnswerFunction> answers) {
  std::ranges::copy(answers, std::back_inserter(builtin_answer_functions()));
  Result<Exit> result = Exit::kSuccess;
  try {
    result = dispatch({argv + 1, argv + argc}, controllers);
  } catch (const std::bad_alloc&) {
    result = fail("out of memory; allow the process more, or give it less input");
  } catch (const std::exception& error) {
    result = fail(error.what());
  }
  reading_progress().clear();
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && result)
    result = fail("cannot write to standard output");
  if (result) return static_cast<int>(*result);
  fmt::print(stderr, "reckon: {}\n", printable(result.error().message));
  return kErrorStatus;
}

}  // namespace reckon
