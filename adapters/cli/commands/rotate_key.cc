#include <fmt/core.h>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/source.h"
#include "reckon/text.h"
#include "store/data_directory.h"

namespace reckon {
namespace {

Result<Exit> run(const Arguments& arguments) {
  const Result<std::string> new_key_file = arguments.required("new-key-file");
  RECKON_TRY(new_key_file);
  const Result<void> replaced = replace_key(arguments.operands[0], arguments.text(kSourceKeyFlag.name), *new_key_file);
  if (!replaced && replaced.error().code == ErrorCode::kNotFound)
    return fail(with_advice(replaced.error(), "name the folder that --data-dir named"));
  RECKON_TRY(replaced);
  print(printable(fmt::format("{} now opens with --key-file {}, and no longer with the old key.", arguments.operands[0],
                              *new_key_file)) +
        "\n");
  return Exit::kSuccess;
}

}  // namespace

Command rotate_key_command() {
  return {"rotate-key",
          "DATA-DIR",
          "Put a data directory under another key",
          "reckon rotate-key ./data --key-file old.key --new-key-file new.key",
          1,
          1,
          {kSourceKeyFlag, {"new-key-file", "FILE", "The key to use from now on; made if it is missing"}},
          run};
}

}  // namespace reckon
