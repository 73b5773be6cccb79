// Each command is defined in the file of its name; report, which shows the findings, is beside diagnose.
#pragma once

#include <vector>

#include "adapters/cli/command.h"
#include "adapters/cli/flags/controller.h"

namespace reckon {

Command run_command(std::span<const Controller> controllers);
Command rbac_command();
Command init_command();
Command replay_command();
Command log_command();
Command get_command();
Command diff_command();
Command explain_command();
Command diagnose_command();
Command report_command();
Command record_command();
Command import_command();
Command serve_command();
Command completion_command();
Command export_command();
Command verify_command();
Command plan_command();
Command bench_command();
Command rotate_key_command();
Command ensure_key_command();

// In the order that help lists them.
inline std::vector<Command> all_commands(std::span<const Controller> controllers) {
  std::vector<Command> commands;
  commands.push_back(run_command(controllers));
  commands.push_back(replay_command());
  commands.push_back(log_command());
  commands.push_back(get_command());
  commands.push_back(diff_command());
  commands.push_back(explain_command());
  commands.push_back(diagnose_command());
  commands.push_back(report_command());
  commands.push_back(record_command());
  commands.push_back(import_command());
  commands.push_back(serve_command());
  commands.push_back(completion_command());
  commands.push_back(export_command());
  commands.push_back(verify_command());
  commands.push_back(plan_command());
  commands.push_back(bench_command());
  commands.push_back(rotate_key_command());
  commands.push_back(ensure_key_command());
  commands.push_back(rbac_command());
  commands.push_back(init_command());
  for (Command& command : commands) add_flag_aliases(command.flags, controllers);
  return commands;
}

}  // namespace reckon
