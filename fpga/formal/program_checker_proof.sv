// Whatever instructions go by, and however many, program_checker accepts only a safe program.
// Every field has its real width. It is assumed only that the checker is used as its header says.

`default_nettype none

module program_checker_proof
  import lanes_pkg::*;
  import safe_program_pkg::*;
#(
    parameter int Lanes = 16
) (
    input wire               clk_i,
    input wire               start_i,
    input wire               offer_i,
    input wire [31:0]        offered_inputs_i,
    input wire instruction_t offered_i
);
  logic started_q = 1'b0;
  logic valid_i, busy_o, accepted_o;
  logic [31:0] inputs_i;
  instruction_t instruction_i;
  cost_t cost_o;
  queued_t outputs_o;

  program_checker #(.Lanes(Lanes)) dut (.*);

  // The definition follows each instruction in the cycle in which the checker is done with it.
  nest_t nest_q;
  spans_t spans_q;
  logic safe_q, safe_here;
  logic [2:0] age_q;

  assign safe_here = is_safe(nest_q, instruction_i, spans_q, inputs_i[13:0], Lanes);

  always_ff @(posedge clk_i) begin
    age_q   <= {age_q[1:0], valid_i};
    valid_i <= 1'b0;
    if (offer_i && !valid_i && age_q[1:0] == 0) {valid_i, instruction_i} <= {1'b1, offered_i};
    for (int r = 0; r < 3; r++) if (age_q[0]) spans_q[r] <= dut.more_q * dut.steps_q[r];
    if (age_q[2]) {nest_q, safe_q} <= {after(nest_q, instruction_i, spans_q), safe_q && safe_here};
    if (start_i) begin
      {started_q, safe_q, inputs_i} <= {2'b11, offered_inputs_i};
      {valid_i, age_q, nest_q} <= '0;
    end
  end

  logic [MaxDepth:0] levels_agree;

  always_comb begin
    automatic indices_t [MaxDepth:0] reach = {indices_t'(0), nest_q.reach};
    levels_agree[0] = dut.scope_q.reach == reach[0];
    for (int d = 1; d <= MaxDepth; d++) begin
      levels_agree[d] = d > nest_q.depth || dut.outer_q[d-1].reach == reach[d];
    end
  end

  always_comb begin
    if (started_q) begin
      if (accepted_o && !busy_o) begin
        only_safe_programs : assert (safe_q && nest_q == 0 && inputs_i <= QueueWords);
      end
      if (age_q[0]) begin
        true_spans : assert (dut.more_q == 16'(instruction_i.to - 1) && dut.steps_q == steps_of(instruction_i));
      end

      // For the induction.
      assert (dut.valid_q == age_q && {age_q, valid_i} inside {0, 1, 2, 4, 8});
      if (!dut.refused_q) begin
        assert (safe_q && is_tidy(nest_q) && dut.depth_q == nest_q.depth && &levels_agree);
      end

      deepest : cover (!dut.refused_q && nest_q.depth == 2'(MaxDepth) && nest_q.reach[0][2] == '1);
      accepted : cover (accepted_o && !busy_o && instruction_i.code == End);
      refused : cover (!safe_q && instruction_i.code == Add && instruction_i.to != 0);
    end
  end
endmodule

`default_nettype wire
