/* The whole framework. */
#ifndef SF_SF_H
#define SF_SF_H

#include <sf/app.h>
#include <sf/arena.h>
#include <sf/bans.h>
#include <sf/clock.h>
#include <sf/crypto.h>
#include <sf/data.h>
#include <sf/db.h>
#include <sf/error.h>
#include <sf/events.h>
#include <sf/file.h>
#include <sf/gate.h>
#include <sf/json.h>
#include <sf/library.h>
#include <sf/limiter.h>
#include <sf/log.h>
#include <sf/module.h>
#include <sf/page.h>
#include <sf/ranges.h>
#include <sf/reply.h>
#include <sf/request.h>
#include <sf/route.h>
#include <sf/settings.h>
#include <sf/start.h>
#include <sf/store.h>
#include <sf/stream.h>
#include <sf/text.h>
#include <sf/tls.h>
#include <sf/upload.h>

#endif
