#pragma once

#include "reckon/controller.h"

namespace reckon::postgres {

Plan reduce_pooler(const View& view, const Key& key);

}  // namespace reckon::postgres
