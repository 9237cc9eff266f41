// The device of docs/reference/protocol.md, behind the MAC. It takes frames one at a time, and
// reads each twice: whole, to check it before it touches any state, and then for its operands.
//
// Reset:  synchronous, four cycles or more; it ends the lease and clears the counters.
// Timing: docs/internals/datapath.md has the cycle budget.

`default_nettype none

module engine
  import protocol_pkg::*;
#(
    // Bits 47 to 40 go first on the wire.
    parameter logic [47:0] MacAddress   = 48'h02_45_58_41_00_01,
    parameter int          CyclesPerMs  = 50_000,
    parameter int          LeaseMs      = 2000,
    // What the MAC's receive buffer holds, for hello to report.
    parameter int          BufferFrames = 16,
    parameter int          Lanes        = 16
) (
    input wire clk_i,
    input wire rst_i,

    // The oldest frame that the MAC has let in. Data follows the offset by a cycle.
    input  wire                   rx_valid_i,
    input  wire mac_pkg::offset_t rx_length_i,
    output mac_pkg::offset_t      rx_offset_o,
    input  wire [7:0]             rx_data_i,
    output logic                  rx_release_o,

    // The reply. Once ready, the MAC stays so until the last byte.
    output logic       tx_valid_o,
    output logic [7:0] tx_data_o,
    output logic       tx_last_o,
    input  wire        tx_ready_i,

    input  wire mac_pkg::drops_t drops_i,
    output logic                 bad_frame_o  // a pulse for each damaged frame
);
  typedef enum logic [2:0] {
    Idle,
    Parse,
    Decide,   // once the reply has room
    Decided,
    Reply,    // during which the datapath or the lanes do what was asked
    Release
  } step_e;

  step_e step_q;
  logic start, decide, parser_busy, checking, parsed, intact, ignore;
  logic datapath_busy, lanes_busy, writer_busy;

  assign start = step_q == Idle && rx_valid_i && !datapath_busy;
  assign parsed = step_q == Parse && !parser_busy && !checking;
  assign decide = step_q == Decide && tx_ready_i;
  assign rx_release_o = step_q == Release;

  always_ff @(posedge clk_i) begin
    bad_frame_o <= parsed && !intact;
    case (step_q)
      Idle:    if (start) step_q <= Parse;
      Parse:   if (parsed) step_q <= intact && !ignore ? Decide : Release;
      Decide:  if (decide) step_q <= Decided;
      Decided: step_q <= Reply;
      Reply:   if (!writer_busy) step_q <= Release;
      default: step_q <= Idle;
    endcase
    if (rst_i) step_q <= Idle;
  end

  // The request.
  header_t request;
  parameters_t parameters;
  operation_e operation;
  datapath_pkg::command_t command;
  status_e checked_status;
  logic [10:0] reply_length;
  mac_pkg::offset_t terms_offset;
  logic [8:0] words;
  logic byte_valid, body_valid, terms_ready, words_ready;
  logic [7:0] frame_byte;

  assign terms_offset = 11'(HeaderBytes) + (operation >= Reduce ? 11'($bits(parameters) / 8) : '0);

  frame_reader frame_reader (
      .clk_i,
      .seek_i  (step_q == Idle || step_q == Decided),
      .offset_i(step_q == Idle ? '0 : terms_offset),
      .rx_offset_o,
      .rx_data_i,
      .valid_o (byte_valid),
      .byte_o  (frame_byte),
      .ready_i (parser_busy || terms_ready || words_ready)
  );

  request_parser request_parser (
      .clk_i,
      .rst_i,
      .start_i       (start),
      .busy_o        (parser_busy),
      .frame_length_i(rx_length_i),
      .valid_i       (byte_valid),
      .byte_i        (frame_byte),
      .header_o      (request),
      .parameters_o  (parameters),
      .intact_o      (intact),
      .body_valid_o  (body_valid)
  );

  request_checker request_checker (
      .clk_i,
      .header_i      (request),
      .parameters_i  (parameters),
      .ignore_o      (ignore),
      .status_o      (checked_status),
      .operation_o   (operation),
      .command_o     (command),
      .words_o       (words),
      .reply_length_o(reply_length)
  );

  // Its effects.
  status_e status, lanes_status;
  logic mismatch, claim, apply, live, running, payload_start, datapath_valid, lanes_valid;
  logic for_datapath_q, for_lanes_q;  // which has work in this request
  logic [31:0] next, datapath_word, lanes_word;

  lease_keeper #(
      .LeaseCycles(LeaseMs * CyclesPerMs)
  ) lease_keeper (
      .clk_i,
      .rst_i,
      .valid_i    (decide),
      .status_i   (checked_status),
      .operation_i(operation),
      .lease_i    (request.lease),
      .number_i   (request.number),
      .refusal_i  (is_for_lanes(operation) ? lanes_status : mismatch ? Mismatch : Ok),
      .running_i  (running),
      .status_o   (status),
      .claim_o    (claim),
      .apply_o    (apply),
      .next_o     (next),
      .live_o     (live)
  );

  always_ff @(posedge clk_i) begin
    if (step_q == Decided) begin
      automatic logic acts = uses_number(operation) ? apply : status == Ok && operation >= Read;
      for_datapath_q <= acts && !is_for_lanes(operation);
      for_lanes_q <= acts && is_for_lanes(operation);
    end
  end

  datapath datapath (
      .clk_i,
      .rst_i,
      .blank_all_i (claim),
      .command_i   (command),
      .mismatch_o  (mismatch),
      .start_i     (payload_start && for_datapath_q),
      .busy_o      (datapath_busy),
      .byte_valid_i(byte_valid),
      .byte_i      (frame_byte),
      .byte_ready_o(terms_ready),
      .word_valid_o(datapath_valid),
      .word_o      (datapath_word)
  );

  lane_unit #(
      .Lanes(Lanes)
  ) lane_unit (
      .clk_i,
      .rst_i,
      .claim_i      (claim),
      .running_o    (running),
      .operation_i  (operation),
      .format_i     (command.layout.format),
      .prefix_i     (parameters),
      .words_i      (words),
      .frame_start_i(start),
      .body_valid_i (body_valid),
      .checking_o   (checking),
      .status_o     (lanes_status),
      .start_i      (payload_start && for_lanes_q),
      .busy_o       (lanes_busy),
      .byte_valid_i (byte_valid),
      .byte_i       (frame_byte),
      .byte_ready_o (words_ready),
      .word_valid_o (lanes_valid),
      .word_o       (lanes_word)
  );

  // The reply.
  header_t reply;
  description_t description;

  always_comb begin
    reply = request;
    reply.destination = request.source;
    for (int i = 0; i < 6; i++) reply.source[8*i+:8] = MacAddress[8*(5-i)+:8];
    reply.version = ProtocolVersion;
    reply.operation[7] = 1'b1;
    reply.length = status == Ok ? 16'(reply_length) : '0;
    reply.status = 8'(status);
    reply.number = next;
  end

  device_describer #(
      .LeaseMs     (LeaseMs),
      .BufferFrames(BufferFrames),
      .Lanes       (Lanes)
  ) device_describer (
      .clk_i,
      .rst_i,
      .applied_i    (apply),
      .damaged_i    (bad_frame_o),
      .replied_i    (step_q == Decided),
      .status_i     (status),
      .drops_i,
      .live_i       (live),
      .description_o(description)
  );

  reply_writer reply_writer (
      .clk_i,
      .rst_i,
      .start_i        (step_q == Decided),
      .busy_o         (writer_busy),
      .header_i       (reply),
      .description_i  (description),
      .describe_i     (status == Ok && operation == Hello),
      .state_i        (status == Ok && operation == Read),
      .payload_start_o(payload_start),
      .payload_busy_i (datapath_busy || lanes_busy),
      .word_valid_i   (datapath_valid || lanes_valid),
      .word_i         (for_lanes_q ? lanes_word : datapath_word),
      .tx_valid_o,
      .tx_data_o,
      .tx_last_o
  );
endmodule

`default_nettype wire
