// Judges a program as its instructions go by, before any of it is kept. For each reference it
// bounds the largest address, from the largest value that the repeats around it give each index
// register.
//
// Reset:  none; start it before use.
// Timing: an instruction must stay for four cycles. The verdict is right once it is not busy.
// Proof:  formal/program_checker.sby.

`default_nettype none

module program_checker
  import lanes_pkg::*;
#(
    parameter int Lanes = 16
) (
    input  wire  clk_i,
    input  wire  start_i,
    output logic busy_o,

    input wire [31:0]        inputs_i,       // of each pass
    input wire               valid_i,
    input wire instruction_t instruction_i,

    output logic    accepted_o,
    output cost_t   cost_o,
    output queued_t outputs_o
);
  localparam int FetchCost = 2;
  localparam int ResultCost = 128;

  // What the repeats around an instruction do to it.
  typedef struct packed {
    cost_t    times;  // how often it runs in a pass
    indices_t reach;  // the largest value of each index register
  } scope_t;

  scope_t scope_q;
  scope_t [MaxDepth-1:0] outer_q;
  logic [$clog2(MaxDepth+1)-1:0] depth_q;
  logic [2:0] valid_q;

  reference_t to, a, b;
  logic [15:0] code, count;
  logic products, rounds, has_result;

  assign {b, a, to, code} = instruction_i[63:0];
  assign count = to;
  assign products = code == Add || code == Subtract;
  assign rounds = code == RoundOnly || code == RoundTotal;
  assign has_result = rounds || code == Divide || code == Root;
  assign busy_o = valid_i || valid_q != 0;

  function automatic logic is_possible();
    logic no_strides = instruction_i.stride_a == 0 && instruction_i.stride_b == 0;
    logic to_ok = !to.shared || to.index == 0 && to.address != 0 && to.address <= 13'(Lanes);
    case (code)
      Add, Subtract:    return count != 0 && !a.shared;
      RoundOnly:        return to_ok && a == 0 && b == 0 && no_strides;
      RoundTotal, Root: return to_ok && !a.shared && b == 0 && no_strides;
      Divide:           return to_ok && !a.shared && !b.shared && no_strides;
      Repeat:           return count != 0 && instruction_i.stride_b == 0 && depth_q != 2'(MaxDepth);
      End:              return instruction_i[95:16] == 0 && depth_q != 0;
      default:          return 1'b0;
    endcase
  endfunction

  // First cycle: the fields alone.
  logic possible_q;
  logic [15:0] more_q;
  logic [17:0] unit_cost_q;
  logic [4:0] lanes_q;  // that append to the output
  logic [2:0][15:0] steps_q;  // of a repeat, or else the strides of a and b
  logic [13:0] to_q, a_q, b_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      possible_q <= is_possible();
      more_q <= count - 1'b1;
      lanes_q <= has_result && to.shared ? to.address[4:0] : '0;
      to_q <= resolve(to[14:0], scope_q.reach);
      a_q <= resolve(a[14:0], scope_q.reach);
      b_q <= resolve(b[14:0], scope_q.reach);
      steps_q <= code == Repeat ? instruction_i[79:32] : 48'(instruction_i[95:64]);
      // A lane's memory gives one word a cycle, so two factors from it take two.
      if (products) unit_cost_q <= 18'(FetchCost) + (18'(count) << !b.shared);
      else unit_cost_q <= has_result ? 18'(ResultCost) : 18'(FetchCost);
    end
  end

  // Second cycle: the products.
  logic [2:0][31:0] spans_q;
  logic [40:0] cost_q, times_q;
  logic [27:0] outputs_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[0]) begin
      for (int r = 0; r < 3; r++) spans_q[r] <= more_q * steps_q[r];
      cost_q <= scope_q.times * unit_cost_q;
      times_q <= scope_q.times * 18'(count);
      outputs_q <= scope_q.times * lanes_q;
    end
  end

  // Third cycle: the limits.
  function automatic logic fits(logic [13:0] first, logic [31:0] span, logic [13:0] size);
    return span[31:13] == 0 && 15'(first) + 15'(span[12:0]) < 15'(size);
  endfunction

  function automatic logic is_in_range();
    logic [13:0] memory = 14'(MemoryWords);
    if (has_result && !to.shared && !fits(to_q, '0, memory)) return 1'b0;
    if (code == Repeat) begin
      for (int r = 0; r < 3; r++) begin
        if (!fits(14'(scope_q.reach[r]), spans_q[r], 14'(2 ** $bits(address_t)))) return 1'b0;
      end
      return times_q <= 41'(2 ** CostBits);
    end
    // A field that the instruction does not use is zero, which is in range.
    return fits(a_q, spans_q[0], code == RoundTotal ? 14'(Totals) : memory) &&
        fits(b_q, spans_q[1], b.shared ? inputs_i[13:0] : memory);
  endfunction

  // Fourth cycle: the sums, each of which is within its limit unless the program is refused.
  logic sound_q, refused_q, empty_q, unrounded_q;
  logic [CostBits+1:0] total_cost_q;
  logic [$bits(queued_t):0] total_outputs_q;
  logic within_limits;

  assign within_limits = total_cost_q <= 24'(2 ** CostBits) && total_outputs_q <= 15'(QueueWords);
  assign cost_o = cost_t'(total_cost_q);
  assign outputs_o = queued_t'(total_outputs_q);
  assign accepted_o = !refused_q && within_limits && !empty_q && !unrounded_q && depth_q == 0 &&
      inputs_i <= 32'(QueueWords);

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[1:0], valid_i};
    if (valid_q[1]) begin
      sound_q <= possible_q && is_in_range() && cost_q <= 41'(2 ** CostBits) &&
          outputs_q <= 28'(QueueWords);
    end
    if (valid_q[2]) begin
      refused_q <= refused_q || !sound_q || !within_limits;
      empty_q <= 1'b0;
      total_cost_q <= total_cost_q + 24'(cost_q);
      total_outputs_q <= total_outputs_q + 15'(outputs_q);
      if (products || rounds) unrounded_q <= products;
      if (code == Repeat) begin
        outer_q <= {outer_q[MaxDepth-2:0], scope_q};
        depth_q <= depth_q + 1'b1;
        scope_q.times <= cost_t'(times_q);
        for (int r = 0; r < 3; r++) scope_q.reach[r] <= scope_q.reach[r] + address_t'(spans_q[r]);
      end
      if (code == End) begin
        {outer_q[MaxDepth-2:0], scope_q} <= outer_q;
        depth_q <= depth_q - 1'b1;
      end
    end
    if (start_i) begin
      {valid_q, refused_q, unrounded_q, depth_q, total_cost_q, total_outputs_q} <= '0;
      empty_q <= 1'b1;
      scope_q <= '{times: 1, reach: '0};
    end
  end
endmodule

`default_nettype wire
