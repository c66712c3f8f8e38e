#include "session/worker.h"

#include "fs/fs.h"
#include "session/connection.h"
#include "session/plugins.h"
#include "session/secrets.h"
#include "session/settings.h"
#include "spark/conduit.h"

#include <stdlib.h>
#include <unistd.h>

// Values are kept for as long as the connection, since its resources may point at them.
static void take_settings(Session *session, const Properties *given) {
    for (size_t i = session->settings.count; i-- > 0;) {
        if (!properties_find(given, session->settings.items[i].key))
            properties_remove(&session->settings, session->settings.items[i].key);
    }
    FOR_EACH (setting, *given) {
        const Property *known = properties_find(&session->settings, setting->key);
        if (!known || !bytes_equal(known->value, setting->value))
            properties_set(session->arena, &session->settings, setting->key, setting->value);
    }
}

Attempt *attempt_open(Run *run, const Job *job, const Task *task) {
    take_settings(run->session, &job->briefing.settings);
    settings_fill_context(run->session, &run->context);
    run_execution_context(run);
    return attempt_create(&run->context, run->session->engine, job, task, random_number(),
                          run->arena, run->error);
}

// The glue gives a worker only jobs that agree in these.
static bool take_shipments(Run *run, const Briefing *briefing) {
    FOR_EACH (variable, briefing->variables)
        setenv(variable->key, fs_resolve(variable->value.data, run->arena), true);
    const char *link =
        fs_join(run->arena, run_execution_context(run)->scratch_folder, RESOURCE_FOLDER_NAME);
    if (briefing->resource_folder &&
        symlink(fs_resolve(briefing->resource_folder, run->arena), link) != 0)
        return error_set_errno(run->error, "cannot make %s", link);
    FOR_EACH (plugin, briefing->plugins) {
        if (!plugin_load(run, *plugin))
            return false;
    }
    return true;
}

typedef struct Worker {
    Conduit conduit;
    bool has_shipments;
    // Of the task in hand.
    Run *run;
    Job job;
    Attempt *attempt;
    Inbox *inbox;
} Worker;

static bool take_message(Worker *worker, Message message) {
    Run *run = worker->run;
    Task task;
    switch (message.kind) {
    case MESSAGE_JOB:
        return job_unpack(message.body, run->arena, &worker->job, run->error) &&
               (worker->has_shipments ||
                (worker->has_shipments = take_shipments(run, &worker->job.briefing)));
    case MESSAGE_TASK:
        return task_unpack(message.body, run->arena, &task, run->error) &&
               (worker->attempt = attempt_open(run, &worker->job, &task));
    case MESSAGE_INPUT:
        worker->inbox = attempt_inbox(worker->attempt, message_first_number(message.body));
        return true;
    default:
        return inbox_add(worker->inbox, message.body, run->error);
    }
}

static bool send_packet(void *conduit, Bytes packet, Error *error) {
    return conduit_send(conduit, MESSAGE_PACKET, packet, error);
}

// The glue reads nothing until it has sent everything, so a failure waits for that.
static bool serve_task(Worker *worker) {
    Run *run = worker->run;
    Error lost;
    bool succeeded = true;
    for (Message message = {.kind = MESSAGE_JOB}; message.kind != MESSAGE_DONE;) {
        if (!conduit_receive(&worker->conduit, &message, &lost))
            return false;
        succeeded = succeeded && (message.kind == MESSAGE_DONE || take_message(worker, message));
    }
    if (succeeded && worker->attempt &&
        attempt_run(worker->attempt, (PacketTaker){&worker->conduit, send_packet}, run->error))
        return conduit_send(&worker->conduit, MESSAGE_RECEIPT,
                            receipt_pack(&worker->attempt->receipt, run->arena), &lost);
    secrets_hide(run, run->error->message);
    return conduit_send(&worker->conduit, MESSAGE_FAILED, message_of_error(run->arena, run->error),
                        &lost) &&
           worker->has_shipments;
}

void worker_serve(OsmiaConnection *connection, int input, int output) {
    Buffer room = {0};
    Worker worker = {.conduit = {input, output, false, &room}};
    do {
        osmia_finish(connection);
        worker.run = connection->run;
    } while (serve_task(&worker) && !connection->session->cancelled);
    buffer_free(&room);
}
