// Exact sums and dot products in 16 contexts and a scratch, one command at a time. Between commands
// the contexts hold no deferred carries, and the scratch is zero.
//
// Reset:  synchronous; it makes the contexts blank. The datapath is then busy draining the scratch.
// Timing: docs/internals/datapath.md has the cycle budget.

`default_nettype none

module datapath
  import format_pkg::*;
  import datapath_pkg::*;
(
    input wire clk_i,
    input wire rst_i,
    input wire blank_all_i,

    // Steady from a cycle before the start, or before mismatch_o is used, until no longer busy.
    input  wire command_t command_i,
    output logic          mismatch_o,  // the context holds another layout, and is not to be cleared
    input  wire           start_i,
    output logic          busy_o,

    // The terms: a frame's worth at most.
    input  wire        byte_valid_i,
    input  wire  [7:0] byte_i,
    output logic       byte_ready_o,

    // A state up to its CRC, or results: a word in four cycles at most, and no stalling.
    output logic        word_valid_o,
    output logic [31:0] word_o
);
  // Each step waits until the work of the one before has left the pipeline, then starts its own.
  typedef enum logic [2:0] {
    Boot,      // drains the whole scratch
    Idle,
    Load,      // takes up the context, draining its limbs if it is blank or to be cleared
    Feed,      // deposits terms
    Sweep,     // moves the carries, and so finds the leading digits
    Conclude,  // stores the context, or emits a state or a result
    Finish
  } step_e;

  step_e step_q, step_d;
  logic booting_q;
  logic [6:0] reductions_left_q;
  flags_t flags_q;
  count_t count_q;

  logic terms_busy, sweeper_busy, store_busy, state_busy, result_busy;
  logic go, adding, reducing, blank, fresh;

  assign adding = command_i.action == AddTerms;
  assign reducing = command_i.action == ReduceTerms;
  assign fresh = blank || command_i.clear;
  assign busy_o = step_q != Idle;
  // A result is rounded while the next reduction's terms go in.
  assign go = !(terms_busy || sweeper_busy || store_busy || state_busy) &&
      (step_q == Feed || !result_busy);

  always_comb begin
    case (step_q)
      Boot:     step_d = Finish;
      Idle:     step_d = start_i ? Load : Idle;
      Load:     step_d = adding || reducing ? Feed : Sweep;
      Feed:     step_d = Sweep;
      Sweep:    step_d = Conclude;
      Conclude: step_d = reducing && reductions_left_q != 1 ? Feed : Finish;
      default:  step_d = Idle;
    endcase
  end

  // The context's particulars.
  layout_t stored_layout;
  flags_t stored_flags, term_flags;
  count_t stored_count;

  assign mismatch_o = !fresh && stored_layout != command_i.layout;

  always_ff @(posedge clk_i) begin
    flags_q <= flags_q | term_flags;
    if (go) step_q <= step_d;
    if (step_q == Idle) booting_q <= 1'b0;
    if (step_q == Load) begin
      flags_q <= fresh || reducing ? '0 : stored_flags;
      count_q <= (fresh ? '0 : stored_count) + (adding ? count_t'(command_i.terms) : '0);
      reductions_left_q <= command_i.reductions;
    end
    if (step_q == Conclude && go && reducing) begin
      flags_q <= '0;
      reductions_left_q <= reductions_left_q - 1'b1;
    end
    if (rst_i) begin
      step_q <= Boot;
      booting_q <= 1'b1;
    end
  end

  context_table context_table (
      .clk_i,
      .rst_i,
      .blank_all_i,
      .index_i (command_i.index),
      .write_i (step_q == Conclude && adding),
      .layout_i(command_i.layout),
      .flags_i (flags_q),
      .count_i (count_q),
      .blank_o (blank),
      .layout_o(stored_layout),
      .flags_o (stored_flags),
      .count_o (stored_count)
  );

  // The limbs, and the three that take turns at them.
  access_t term_access, sweep_access, state_access;
  limb_index_t touched_first, touched_last, sweep_first, sweep_last;
  logic digit_valid;
  logic [31:0] digit;

  always_comb begin
    {sweep_first, sweep_last} = {8'd0, state_words(command_i.layout) - 8'd1};
    if (reducing) {sweep_first, sweep_last} = {touched_first, touched_last};
    if (step_q == Boot) {sweep_first, sweep_last} = {8'd0, 8'(MaxLimbs - 1)};
  end

  term_pipeline term_pipeline (
      .clk_i,
      .rst_i,
      .layout_i(command_i.layout),
      .start_i (step_q == Feed && go),
      .terms_i (command_i.terms),
      .busy_o  (terms_busy),
      .byte_valid_i,
      .byte_i,
      .byte_ready_o,
      .access_o(term_access),
      .flags_o (term_flags),
      .first_o (touched_first),
      .last_o  (touched_last)
  );

  limb_sweeper limb_sweeper (
      .clk_i,
      .rst_i,
      .busy_o  (sweeper_busy),
      .start_i (go && (step_q == Boot || step_q == Sweep || step_q == Load && fresh && !reducing)),
      .kind_i  (step_q == Sweep && !reducing ? Carry : Drain),
      .first_i (sweep_first),
      .last_i  (sweep_last),
      .access_o(sweep_access)
  );

  limb_store limb_store (
      .clk_i,
      .rst_i,
      .scratch_i    (booting_q || reducing),
      .context_i    (command_i.index),
      .busy_o       (store_busy),
      .access_i     (term_access | sweep_access | state_access),
      .digit_valid_o(digit_valid),
      .digit_o      (digit)
  );

  // The way out.
  window_t window;
  logic emit, state_valid, result_valid;
  logic [31:0] state_word, result_word;

  assign emit = step_q == Conclude && go && !adding;

  leading_window leading_window (
      .clk_i,
      .start_i (step_q == Sweep && !result_busy),
      .first_i (sweep_first),
      .valid_i (digit_valid),
      .digit_i (digit),
      .window_o(window)
  );

  state_emitter state_emitter (
      .clk_i,
      .rst_i,
      .start_i (emit && command_i.action == EmitState),
      .busy_o  (state_busy),
      .layout_i(command_i.layout),
      .flags_i (flags_q),
      .count_i (count_q),
      .access_o(state_access),
      .digit_i (digit),
      .valid_o (state_valid),
      .word_o  (state_word)
  );

  result_emitter result_emitter (
      .clk_i,
      .rst_i,
      .start_i   (emit && command_i.action != EmitState),
      .busy_o    (result_busy),
      .layout_i  (command_i.layout),
      .flags_i   (flags_q),
      .window_i  (window),
      .target_i  (command_i.target),
      .rounding_i(command_i.rounding),
      .valid_o   (result_valid),
      .word_o    (result_word)
  );

  always_ff @(posedge clk_i) begin
    word_valid_o <= state_valid || result_valid;
    word_o <= state_valid ? state_word : result_word;
  end
endmodule

`default_nettype wire
