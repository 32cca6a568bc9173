#include "transfer.hpp"

#include "call_messages.hpp"

namespace shim::mpi_companion {

void Transfer::post() {
  if (communicator_ == nullptr) {
    return;
  }
  if (order_.destination != MPI_PROC_NULL) {
    begun_ = communicator_->post_send(order_.destination, order_.send_tag);
  }
  if (order_.source != MPI_PROC_NULL) {
    ticket_ = communicator_->receives().post(
        {order_.source == MPI_ANY_SOURCE ? kAny : order_.source,
         order_.receive_tag == MPI_ANY_TAG ? kAny : order_.receive_tag});
  }
  is_cancelling_ = false;
}

void Transfer::take_back() {
  if (begun_) {
    communicator_->take_back_send(order_.destination, *begun_);
  }
  if (ticket_) {
    communicator_->receives().withdraw(*ticket_);
  }
  begun_.reset();
  ticket_.reset();
}

void Transfer::decide(const MPI_Status& status, int error) {
  if (!ticket_) {
    return;
  }
  int is_cancelled = 0;
  if (is_cancelling_) {
    SHIM_REAL(MPI_Test_cancelled)(&status, &is_cancelled);
  }
  if (is_cancelled != 0 || !has_taken_message(error)) {
    communicator_->receives().withdraw(*ticket_);
  } else {
    const auto [source, tag] = ticket_->wanted;
    received_ = communicator_->complete_receive(
        *ticket_,
        {source == kAny ? status.MPI_SOURCE : source, tag == kAny ? status.MPI_TAG : tag});
  }
  ticket_.reset();
}

void Transfer::match(const MPI_Status& status) { decide(status, MPI_SUCCESS); }

void Transfer::report_send() {
  if (begun_) {
    begun_->bytes = bytes_;
    add_message(*begun_);
  }
}

void Transfer::report_receive(const MPI_Status& status, int error) {
  decide(status, error);
  if (received_) {
    received_->bytes = bytes_in(status);
    add_message(*received_);
    received_.reset();
  }
}

void Transfer::report_completion(const MPI_Status& status, int error) {
  if (begun_) {
    begun_->role =
        begun_->role == SHIM_MESSAGE_SENT ? SHIM_MESSAGE_SEND_DONE : SHIM_MESSAGE_COLLECTIVE_DONE;
    add_message(*begun_);
    begun_.reset();
  }
  report_receive(status, error);
}

void Transfer::note_cancel() {
  if (ticket_) {
    is_cancelling_ = true;
    communicator_->receives().doubt(*ticket_);
  }
}

bool Transfer::is_in_doubt() const {
  return ticket_ &&
         (is_cancelling_ || ticket_->wanted.source == kAny || ticket_->wanted.tag == kAny);
}

void Transfer::abandon(const MPI_Status* status) {
  if (status != nullptr) {
    decide(*status, MPI_SUCCESS);
  } else if (ticket_) {
    communicator_->receives().abandon(*ticket_);
  }
}

}  // namespace shim::mpi_companion
