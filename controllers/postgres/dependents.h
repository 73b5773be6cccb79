// The operator's share in the kinds that the primary's instance manager reconciles.
#pragma once

#include "reckon/controller.h"

namespace reckon::postgres {

Plan reduce_database(const View& view, const Key& key);  // Also a Publication or a Subscription.
Plan reduce_database_role(const View& view, const Key& key);

}  // namespace reckon::postgres
