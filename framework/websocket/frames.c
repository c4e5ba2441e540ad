#include "frames.h"

#include "loaded/wslay.h"

#include <stdlib.h>
#include <string.h>

enum { WSLAY_SIZE = 9 * 1024, MUCH_OUTPUT = 64 * 1024, LONGEST_HEAD = 10, CLOSE_FRAME = 128 };

static void release(sf_frames *self, sf_held *held)
{
    if (!held->data)
        return;
    explicit_bzero(held->data, held->size);
    free(held->data);
    sf_charge_add(&self->charge, SF_MEMORY, -(int64_t)held->capacity);
    *held = (sf_held){ 0 };
}

/* Makes room for `more` bytes. A close frame must go out, so it is `forced` past the budget. */
static bool reserve(sf_frames *self, sf_held *held, size_t more, bool forced)
{
    if (more <= held->capacity - held->size)
        return true;
    size_t capacity = held->size + (more > held->size || forced ? more : held->size);
    if (forced)
        sf_charge_add(&self->charge, SF_MEMORY, (int64_t)capacity);
    else if (!sf_charge_take(&self->charge, SF_MEMORY, (int64_t)capacity))
        return false;
    const sf_held grown = { malloc(capacity), held->size, capacity };
    if (!grown.data) {
        sf_charge_add(&self->charge, SF_MEMORY, -(int64_t)capacity);
        return false;
    }
    if (held->size)
        memcpy(grown.data, held->data, held->size);
    release(self, held);
    *held = grown;
    return true;
}

static bool append(sf_frames *self, sf_held *held, const void *data, size_t size)
{
    if (!reserve(self, held, size, false))
        return false;
    if (size)
        memcpy(held->data + held->size, data, size);
    held->size += size;
    return true;
}

static ssize_t give_input(wslay_event_context_ptr wslay, uint8_t *buffer, size_t size, int flags,
                          void *data)
{
    (void)flags;
    sf_frames *self = data;
    size = size < self->input.size ? size : self->input.size;
    if (!size || self->failure || self->closed || self->output.size >= MUCH_OUTPUT) {
        wslay_event_set_error(wslay, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(buffer, self->input.data, size);
    self->input = (sf_bytes){ (const char *)self->input.data + size, self->input.size - size };
    self->unfinished += (int64_t)size;
    return (ssize_t)size;
}

static ssize_t take_output(wslay_event_context_ptr wslay, const uint8_t *bytes, size_t size,
                           int flags, void *data)
{
    (void)flags;
    sf_frames *self = data;
    if (append(self, &self->output, bytes, size))
        return (ssize_t)size;
    wslay_event_set_error(wslay, WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static void on_frame_start(wslay_event_context_ptr wslay,
                           const struct wslay_event_on_frame_recv_start_arg *frame, void *data)
{
    (void)wslay;
    sf_frames *self = data;
    uint64_t size = frame->payload_length;
    self->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    self->in_message |= !self->in_control_frame;
    if (!self->in_control_frame && size > self->max_message - self->message.size)
        self->failure = WSLAY_CODE_MESSAGE_TOO_BIG;
    else /* wslay refuses a length that is not in its shortest form */
        self->frame_size = (int64_t)size + (size < 126 ? 6 : size < 65536 ? 8 : 14);
}

static void on_chunk(wslay_event_context_ptr wslay,
                     const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *data)
{
    (void)wslay;
    sf_frames *self = data;
    if (!self->in_control_frame && !self->failure &&
        !(reserve(self, &self->message, chunk->data_length + 1, false) &&
          append(self, &self->message, chunk->data, chunk->data_length)))
        self->failure = SF_TRY_AGAIN_LATER;
}

static void on_frame_end(wslay_event_context_ptr wslay, void *data)
{
    (void)wslay;
    sf_frames *self = data;
    self->unfinished -= self->frame_size;
}

static void on_message(wslay_event_context_ptr wslay,
                       const struct wslay_event_on_msg_recv_arg *message, void *data)
{
    (void)wslay;
    sf_frames *self = data;
    if (wslay_is_ctrl_frame(message->opcode) || self->failure || self->closed)
        return;
    char *content = self->message.data;
    content[self->message.size] = '\0';
    self->deliver(self, (sf_websocket_message){
                            .content = { content, self->message.size },
                            .text = message->opcode == WSLAY_TEXT_FRAME ? content : NULL,
                        });
    release(self, &self->message);
    self->in_message = false;
}

static wslay_event_context_ptr new_wslay(sf_frames *self)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = give_input,
        .send_callback = take_output,
        .on_frame_recv_start_callback = on_frame_start,
        .on_frame_recv_chunk_callback = on_chunk,
        .on_frame_recv_end_callback = on_frame_end,
        .on_msg_recv_callback = on_message,
    };
    wslay_event_context_ptr wslay;
    if (wslay_event_context_server_init(&wslay, &callbacks, self) != 0)
        return NULL;
    wslay_event_config_set_no_buffering(wslay, 1);
    return wslay;
}

/* Makes wslay's state if there is none. Without memory the socket ends with no close frame. */
static bool prepare(sf_frames *self)
{
    if (!self->closed && !self->wslay && (self->wslay = new_wslay(self)))
        sf_charge_add(&self->charge, SF_MEMORY, WSLAY_SIZE);
    self->closed |= !self->wslay;
    return !self->closed;
}

static void free_wslay(sf_frames *self)
{
    if (!self->wslay)
        return;
    wslay_event_context_free(self->wslay);
    sf_charge_add(&self->charge, SF_MEMORY, -WSLAY_SIZE);
    self->wslay = NULL;
}

/* It has a state of its own, so that the one in use is not left closed if this is taken back. */
void sf_frames_close(sf_frames *self, uint16_t code, const char *reason)
{
    wslay_event_context_ptr wslay = self->closed ? NULL : new_wslay(self);
    self->closed = true;
    if (!wslay)
        return;
    if (reserve(self, &self->output, CLOSE_FRAME, true) &&
        wslay_event_queue_close(wslay, code, (const uint8_t *)reason,
                                reason ? strlen(reason) : 0) == 0)
        wslay_event_send(wslay);
    wslay_event_context_free(wslay);
}

size_t sf_frames_receive(sf_frames *self, sf_bytes bytes)
{
    if (!prepare(self))
        return bytes.size;
    self->input = bytes;
    int failed = wslay_event_recv(self->wslay);
    if (failed || self->failure)
        sf_frames_close(self,
                        self->failure               ? self->failure
                        : failed == WSLAY_ERR_NOMEM ? WSLAY_CODE_INTERNAL_SERVER_ERROR
                                                    : WSLAY_CODE_PROTOCOL_ERROR,
                        NULL);
    /* What wslay has to say itself: a pong, or a close. */
    if (!self->closed)
        self->closed =
            wslay_event_send(self->wslay) != 0 || wslay_event_get_close_sent(self->wslay);
    return self->closed ? bytes.size : bytes.size - self->input.size;
}

void sf_frames_send(sf_frames *self, uint8_t opcode, sf_bytes content)
{
    if (!prepare(self))
        return;
    const struct wslay_event_msg message = { opcode, content.data, content.size };
    if (!reserve(self, &self->output, LONGEST_HEAD + content.size, false) ||
        wslay_event_queue_msg(self->wslay, &message) != 0)
        sf_frames_close(self, SF_TRY_AGAIN_LATER, NULL);
    else
        self->closed = wslay_event_send(self->wslay) != 0;
}

void sf_frames_unsend(sf_frames *self, size_t size)
{
    if (self->output.size > size)
        explicit_bzero(self->output.data + size, self->output.size - size);
    self->output.size = size;
    self->closed = false;
}

void sf_frames_sent(sf_frames *self)
{
    release(self, &self->output);
    if (!self->in_message && !self->unfinished)
        free_wslay(self);
}

void sf_frames_end(sf_frames *self)
{
    release(self, &self->output);
    release(self, &self->message);
    free_wslay(self);
    sf_charge_end(&self->charge);
}
