// The lanes, with the control that they share. Each step goes down one pipeline, beside its data:
//
//   address ─ memory ─ word ─ decode (1 or 3) ─ factors ─ product ─ shift ─ deposit or swap
//
// Reset:  synchronous, one cycle; it empties the accumulators, and leaves memories and totals.
// Timing: a step a cycle, while taken. The link may use the lanes only while they are not busy and no
//         step is offered, and a word that it reads comes four cycles later.

`default_nettype none

module lane_array
  import format_pkg::*;
  import datapath_pkg::*;
  import lanes_pkg::*;
#(
    parameter int Lanes = 16
) (
    input  wire        clk_i,
    input  wire        rst_i,
    input  wire mode_t mode_i,
    output logic       busy_o,

    input  wire step_t           step_i,
    input  wire memory_address_t address_i,
    input  wire                  has_result_i,
    input  wire                  to_output_i,
    input  wire memory_address_t to_i,
    output logic                 taken_o,
    input  wire [31:0]           input_word_i,  // three cycles after its step was taken

    output logic        output_valid_o,
    output logic [31:0] output_word_o,

    input  wire link_access_t link_i,
    output logic [31:0]       link_word_o
);
  format_e format;
  logic [4:0] digits;

  assign format = format_of(mode_i.posit, mode_i.bounded);
  assign digits = 5'(state_words('{format: format, dot: 1'b1}));

  // The link's addresses deal words, or whole totals, to the lanes in turn.
  lane_t link_lane;
  memory_address_t link_address;

  always_comb begin
    automatic int unsigned total = 32'(link_i.address) / TotalWords;
    link_lane = lane_t'((link_i.in_totals ? total : 32'(link_i.address)) % Lanes);
    link_address = memory_address_t'(link_i.in_totals ?
        total / Lanes * TotalWords + 32'(link_i.address) % TotalWords : 32'(link_i.address) / Lanes);
  end

  // Taking steps. A sweep must end before the next one starts.
  logic blocked, pending;
  logic [4:0] sweep_wait_q;

  assign taken_o = step_i.work != Rest && !blocked && (step_i.work != Sweep || sweep_wait_q == 0);

  always_ff @(posedge clk_i) begin
    if (sweep_wait_q != 0) sweep_wait_q <= sweep_wait_q - 1'b1;
    if (taken_o && step_i.work == Sweep) sweep_wait_q <= digits;
    if (rst_i) sweep_wait_q <= '0;
  end

  // The steps' pipeline. Stage 0 addresses the memories, and stage 2 has their words.
  step_t [6:0] steps_q;
  step_t [2:0] factors_q;  // from when the factors are in their registers
  step_t decoded;
  work_e divided;
  memory_address_t address_q;
  logic [2:0] read_q, link_totals_q;

  assign decoded = mode_i.posit ? steps_q[5] : steps_q[3];
  // The divider's word takes a cycle more, to be picked from among the lanes.
  assign divided = mode_i.posit ? steps_q[6].work : steps_q[4].work;

  always_ff @(posedge clk_i) begin
    steps_q <= {steps_q[5:0], step_i};
    if (!taken_o) steps_q[0].work <= Rest;
    if (link_i.read) steps_q[0].lane <= link_lane;
    factors_q <= {factors_q[1:0], decoded};
    address_q <= link_i.read ? link_address : address_i;
    read_q <= {read_q[1:0], link_i.read || step_i.work != Rest && step_i.work != Sweep};
    link_totals_q <= {link_totals_q[1:0], link_i.read && link_i.in_totals};
    if (rst_i) begin
      for (int i = 0; i < 7; i++) steps_q[i].work <= Rest;
      for (int i = 0; i < 3; i++) factors_q[i].work <= Rest;
    end
  end

  // The sweep's slots, and their pipeline.
  slot_t [3:0] slots_q;

  always_ff @(posedge clk_i) begin
    slots_q[3:1] <= slots_q[2:0];
    if (factors_q[2].work == Sweep) begin
      slots_q[0] <= '{
          valid: 1'b1,
          with_total: factors_q[2].with_total,
          address: {factors_q[2].total, 5'd0},
          default: '0
      };
    end else if (slots_q[0].valid && !slots_q[0].flags) begin
      slots_q[0].address <= slots_q[0].address + 1'b1;
      slots_q[0].last_digit <= slots_q[0].address[4:0] == digits - 5'd2;
      slots_q[0].flags <= slots_q[0].last_digit;
    end else begin
      slots_q[0] <= '{with_total: link_i.read, address: totals_address_t'(link_address), default: '0};
    end
    if (rst_i) slots_q <= '0;
  end

  // Stores, of results or of the link's words.
  logic result_valid, to_memory, to_output;
  logic [31:0] result;
  lane_t result_lane;
  memory_address_t result_address;
  store_t store_q;
  totals_address_t totals_address_q;
  logic [Lanes-1:0] memory_write_q, totals_write_q;

  assign output_word_o = store_q.word;
  assign busy_o = pending || memory_write_q != 0 || output_valid_o;

  always_ff @(posedge clk_i) begin
    store_q <= link_i.write ? {link_address, link_i.word} : {result_address, result};
    totals_address_q <= link_i.write ? totals_address_t'(link_address) : slots_q[2].address;
    output_valid_o <= to_output;
    memory_write_q <= Lanes'(to_memory) << result_lane;
    totals_write_q <= '0;
    if (link_i.write && link_i.every_lane) {memory_write_q, totals_write_q} <= '1;
    else if (link_i.write && link_i.in_totals) totals_write_q <= Lanes'(1) << link_lane;
    else if (link_i.write) memory_write_q <= Lanes'(1) << link_lane;
    if (rst_i) output_valid_o <= 1'b0;
  end

  result_queue #(
      .Lanes(Lanes)
  ) result_queue (
      .clk_i,
      .rst_i,
      .busy_o     (pending),
      .work_i     (step_i.work),
      .address_i,
      .blocked_o  (blocked),
      .push_i     (taken_o && has_result_i),
      .to_output_i,
      .to_i,
      .valid_i    (result_valid),
      .lane_o     (result_lane),
      .to_memory_o(to_memory),
      .to_output_o(to_output),
      .to_o       (result_address)
  );

  // The lanes.
  operand_t input_operand;
  logic [31:0] words[Lanes], stored[Lanes];
  swept_t swept[Lanes];

  for (genvar lane = 0; lane < Lanes; lane++) begin : lanes
    product_t product;
    logic [31:0] digit;

    lane_multiplier multiplier (
        .clk_i,
        .rst_i,
        .posit_i   (mode_i.posit),
        .bounded_i (mode_i.bounded),
        .write_i   (memory_write_q[lane]),
        .store_i   (store_q),
        .read_i    (read_q),
        .address_i (address_q),
        .word_o    (words[lane]),
        .step_i    (decoded),
        .input_i   (input_operand),
        .multiply_i(factors_q[0].work == Multiply),
        .product_o (product)
    );

    lane_accumulator accumulator (
        .clk_i,
        .rst_i,
        .valid_i  (factors_q[1].work == Multiply),
        .product_i(product),
        .swap_i   (factors_q[1].work == Sweep),
        .slot_i   (slots_q[1:0]),
        .word_o   (digit)
    );

    lane_totals totals (
        .clk_i,
        .rst_i,
        .slot_i         (slots_q),
        .word_i         (digit),
        .swept_o        (swept[lane]),
        .stored_o       (stored[lane]),
        .link_write_i   (totals_write_q[lane]),
        .write_address_i(totals_address_q),
        .link_word_i    (store_q.word)
    );
  end

  // What they share: one lane's word for the link or the divider, and the decoded input.
  operand_t picked;
  logic divided_valid;
  total_t quotient;

  always_ff @(posedge clk_i) begin
    if (read_q[2] && link_totals_q[2]) link_word_o <= stored[32'(steps_q[2].lane)%Lanes];
    else if (read_q[2]) link_word_o <= words[32'(steps_q[2].lane)%Lanes];
  end

  // verilator lint_off PINCONNECTEMPTY
  operand_decoder input_decoder (
      .clk_i,
      .rst_i,
      .format_i (format),
      .busy_o   (),
      .valid_i  (steps_q[2].work == Multiply),
      .raw_i    ({input_word_i, 32'b0}),
      .valid_o  (),
      .operand_o(input_operand)
  );

  operand_decoder picked_decoder (
      .clk_i,
      .rst_i,
      .format_i (format),
      .busy_o   (),
      .valid_i  (steps_q[3].work >= Dividend),
      .raw_i    ({link_word_o, 32'b0}),
      .valid_o  (),
      .operand_o(picked)
  );
  // verilator lint_on PINCONNECTEMPTY

  divider divider (
      .clk_i,
      .rst_i,
      .format_i (format),
      .work_i   (divided >= Dividend ? divided : Rest),
      .operand_i(picked),
      .valid_o  (divided_valid),
      .total_o  (quotient)
  );

  lane_rounder #(
      .Lanes(Lanes)
  ) lane_rounder (
      .clk_i,
      .rst_i,
      .mode_i,
      .start_i        (slots_q[3].flags),
      .swept_i        (swept),
      .divided_valid_i(divided_valid),
      .divided_i      (quotient),
      .valid_o        (result_valid),
      .word_o         (result)
  );
endmodule

`default_nettype wire
