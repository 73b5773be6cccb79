// Finds credentials in free text: commands, configuration files, SQL and messages. Each search reads the text once.
#pragma once

#include <string_view>
#include <vector>

#include "replay/credentials/known_values.h"

namespace reckon {

// What a name marks: `--token=x`, `password: x`, `"Authorization": "x"`, `PASSWORD 'x'`.
void find_named(std::string_view text, std::vector<Span>& found);

// What its shape marks: `user:x@host`, private keys, and tokens with a well-known prefix.
void find_shaped(std::string_view text, const KnownValues& known, std::vector<Span>& found);

// What a webhook, a policy or validation may have quoted from a request that it refused, and that is therefore in no
// object. Unless `every_value` is set, only if the text speaks of a credential.
void find_refused(std::string_view text, bool every_value, const KnownValues& known, std::vector<Span>& found);

// Whether the flag takes a password when it is given to this program, as `-p` does for mysql and not for ssh.
bool is_password_flag(std::string_view program, std::string_view flag);

}  // namespace reckon
