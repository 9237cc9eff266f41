// Write, fetch, load and run. It moves words between frames and the lanes, while earlier passes go on
// wherever that cannot show.
//
// Reset:  synchronous. A claim stops the passes too, and then zeroes the lanes in 4,096 cycles.
// Timing: the status is right as for lane_ledger, once it is not checking. The request must stay
//         while it is busy. Words go out four cycles apart or more.

`default_nettype none

module lane_unit
  import format_pkg::*;
  import protocol_pkg::*;
  import lanes_pkg::*;
#(
    parameter int Lanes = 16
) (
    input  wire  clk_i,
    input  wire  rst_i,
    input  wire  claim_i,
    output logic running_o,

    input wire operation_e operation_i,
    input wire format_e    format_i,
    input wire prefix_t    prefix_i,
    input wire [8:0]       words_i,      // after the prefix

    // The first time through the frame, which only judges it.
    input  wire     frame_start_i,
    input  wire     body_valid_i,   // byte_i is one of those after the prefix
    output logic    checking_o,
    output status_e status_o,

    // The second, if it has passed every check.
    input  wire       start_i,
    output logic      busy_o,
    input  wire       byte_valid_i,
    input  wire [7:0] byte_i,
    output logic      byte_ready_o,

    output logic        word_valid_o,
    output logic [31:0] word_o
);
  typedef enum logic [2:0] {
    Idle,
    Await,  // the end of every pass, where the request needs that
    Take,
    Queue,  // the passes
    Give
  } phase_e;

  phase_e phase_q;
  logic stop_q, clearing_q, in_queues;
  logic sequencer_busy, array_busy, can_start, has_room, is_made;
  logic [8:0] left_q;
  logic [31:0] address_q;

  assign in_queues = operation_i == Run ||
      operation_i == Fetch && space_e'(prefix_i.argument[1:0]) == InOutput;

  // Bytes become words, and words instructions.
  logic [11:0][7:0] bytes_q;
  logic [3:0] gathered_q;
  logic gather, word_q, whole_q, judge_q;
  instruction_t instruction_q;

  // A word is appended in the cycle after its last byte, so there is still room for it then.
  assign byte_ready_o = phase_q == Take && left_q != 0 && (operation_i != Run || has_room);
  assign gather = byte_ready_o && byte_valid_i || body_valid_i && operation_i == Load;

  always_ff @(posedge clk_i) begin
    word_q  <= gather && gathered_q[1:0] == 3 && phase_q == Take;
    whole_q <= gather && gathered_q == 11;
    judge_q <= whole_q && phase_q == Idle;
    if (gather) begin
      bytes_q <= {byte_i, bytes_q[11:1]};
      gathered_q <= gathered_q == 11 ? '0 : gathered_q + 1'b1;
    end
    if (whole_q) instruction_q <= bytes_q;
    if (frame_start_i || start_i) gathered_q <= '0;
  end

  // The request's phases.
  logic loads, gives;
  logic [1:0] pause_q;
  logic [3:0] given_q;
  place_t place_q;
  mode_t mode_q;
  queued_t inputs_q;

  assign loads = phase_q == Take && operation_i == Load;
  assign gives = phase_q == Give && left_q != 0 && pause_q == 0 && (!in_queues || is_made);
  assign busy_o = phase_q != Idle || given_q != 0;
  assign word_valid_o = given_q[3];

  always_ff @(posedge clk_i) begin
    // The pause also gives is_made time to follow the address.
    if (pause_q != 0) pause_q <= pause_q - 1'b1;
    if (gives) pause_q <= 2'd3;
    given_q <= {given_q[2:0], gives};
    if (gather && gathered_q[1:0] == 3 || gives) left_q <= left_q - 1'b1;
    if (gives || word_q && !in_queues) address_q <= address_q + 1'b1;
    if (whole_q) place_q <= place_q + 1'b1;
    if (loads) begin
      mode_q <= '{
          posit: is_posit(format_i),
          bounded: format_i == BPosit32,
          rounding: rounding_e'(prefix_i.argument[1:0])
      };
      inputs_q <= queued_t'(prefix_i.address);
    end

    case (phase_q)
      Idle: if (start_i) phase_q <= Await;
      Await: begin
        {left_q, address_q, place_q} <= {words_i, prefix_i.address, place_t'(0)};
        if (in_queues || !running_o && !clearing_q) phase_q <= Take;
      end
      Take: if (left_q == 0) phase_q <= operation_i inside {Fetch, Run} ? Queue : Idle;
      Queue: begin
        left_q <= 9'(prefix_i.count);
        if (operation_i == Fetch || prefix_i.argument == 0 || can_start) phase_q <= Give;
      end
      default: if (left_q == 0) phase_q <= Idle;
    endcase
    if (rst_i) {phase_q, pause_q, given_q} <= {Idle, 6'b0};
  end

  // Checks.
  logic checker_busy, accepted, checked_q;
  cost_t cost;
  queued_t outputs;

  assign checking_o = whole_q || checker_busy || checked_q;

  always_ff @(posedge clk_i) checked_q <= checker_busy;

  program_checker #(
      .Lanes(Lanes)
  ) program_checker (
      .clk_i,
      .start_i      (frame_start_i),
      .busy_o       (checker_busy),
      .inputs_i     (prefix_i.address),
      .valid_i      (judge_q),
      .instruction_i(instruction_q),
      .accepted_o   (accepted),
      .cost_o       (cost),
      .outputs_o    (outputs)
  );

  lane_ledger #(
      .Lanes(Lanes)
  ) lane_ledger (
      .clk_i,
      .rst_i     (stop_q),
      .operation_i,
      .prefix_i,
      .words_i,
      .status_o,
      .apply_i   (start_i),
      .accepted_i(accepted),
      .cost_i    (cost),
      .outputs_i (outputs)
  );

  // Passes.
  step_t step;
  // verilator lint_off UNUSEDSIGNAL
  address_t address, to;  // The checker has kept them within a memory.
  // verilator lint_on UNUSEDSIGNAL
  address_t input_address;
  logic has_result, to_output, taken, pass_done, result_valid;
  logic [31:0] input_word, result, output_word, output_q, lane_word;
  link_access_t link;
  memory_address_t cleared_q;

  always_ff @(posedge clk_i) begin
    stop_q <= rst_i || claim_i;
    running_o <= sequencer_busy || array_busy;
    output_q <= output_word;
    if (clearing_q) {clearing_q, cleared_q} <= {cleared_q != '1, cleared_q + 1'b1};
    if (stop_q) {clearing_q, cleared_q} <= {1'b1, memory_address_t'(0)};
  end

  assign word_o = in_queues ? output_q : lane_word;
  assign link = '{
          write: clearing_q || word_q && operation_i == Write,
          read: gives && !in_queues,
          in_totals: !clearing_q && space_e'(prefix_i.argument[1:0]) == InTotals,
          every_lane: clearing_q,
          address: clearing_q ? 16'(cleared_q * Lanes) : address_q[15:0],
          word: clearing_q ? '0 : bytes_q[11:8]
      };

  sequencer #(
      .Lanes(Lanes)
  ) sequencer (
      .clk_i,
      .rst_i          (stop_q),
      .write_i        (loads && whole_q),
      .place_i        (place_q),
      .instruction_i  (bytes_q),
      .start_i        (phase_q == Queue && operation_i == Run && can_start),
      .passes_i       (prefix_i.argument),
      .can_start_o    (can_start),
      .busy_o         (sequencer_busy),
      .pass_done_o    (pass_done),
      .step_o         (step),
      .address_o      (address),
      .input_address_o(input_address),
      .has_result_o   (has_result),
      .to_output_o    (to_output),
      .to_o           (to),
      .taken_i        (taken)
  );

  lane_queues lane_queues (
      .clk_i,
      .rst_i          (stop_q || loads),
      .has_room_o     (has_room),
      .append_i       (word_q && operation_i == Run),
      .appended_i     (bytes_q[11:8]),
      .input_address_i(input_address),
      .input_o        (input_word),
      .drop_i         (pass_done),
      .dropped_i      (inputs_q),
      .result_valid_i (result_valid),
      .result_i       (result),
      .position_i     (address_q),
      .is_made_o      (is_made),
      .output_o       (output_word)
  );

  lane_array #(
      .Lanes(Lanes)
  ) lane_array (
      .clk_i,
      .rst_i         (stop_q),
      .mode_i        (mode_q),
      .busy_o        (array_busy),
      .step_i        (step),
      .address_i     (memory_address_t'(address)),
      .has_result_i  (has_result),
      .to_output_i   (to_output),
      .to_i          (memory_address_t'(to)),
      .taken_o       (taken),
      .input_word_i  (input_word),
      .output_valid_o(result_valid),
      .output_word_o (result),
      .link_i        (link),
      .link_word_o   (lane_word)
  );
endmodule

`default_nettype wire
