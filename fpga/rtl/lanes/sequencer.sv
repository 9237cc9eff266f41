// Keeps the program, and turns its passes into steps. It trusts the program to have been checked.
//
// Reset:  synchronous; it drops the passes, and keeps the program.
// Timing: an instruction takes one cycle, and then one for each of its steps. A step stays until it
//         is taken. The program must not be written while a pass is due.
// Proof:  formal/sequencer.sby.

`default_nettype none

module sequencer
  import lanes_pkg::*;
#(
    parameter int Lanes = 16
) (
    input wire clk_i,
    input wire rst_i,

    input wire               write_i,
    input wire place_t       place_i,        // the last one written ends the program
    // verilator lint_off UNUSEDSIGNAL
    input wire instruction_t instruction_i,  // its code is below 16
    // verilator lint_on UNUSEDSIGNAL

    // One run can wait behind the one under way.
    input  wire        start_i,
    input  wire [15:0] passes_i,
    output logic       can_start_o,
    output logic       busy_o,
    output logic       pass_done_o,

    output step_t    step_o,
    output address_t address_o,        // of the word that the step reads in memory
    output address_t input_address_o,
    // The step is the last of an instruction whose result goes here.
    output logic     has_result_o,
    output logic     to_output_o,
    output address_t to_o,
    input  wire      taken_i
);
  typedef struct packed {
    place_t      body;
    logic [15:0] left;     // times still to come, with this one
    indices_t    steps;
    indices_t    outside;
  } loop_t;

  // The ports meet at one address only while no pass is due.
  (* no_rw_check *) logic [95:16] fields[2**$bits(place_t)];
  // The next place depends on the opcode, and a block RAM would give that too late in the cycle.
  (* ram_style = "distributed" *) logic [3:0] opcodes[2**$bits(place_t)];
  instruction_t instruction_q;
  place_t place_q, place_d, last_q;
  logic [15:0] passes_q, waiting_q;
  indices_t indices_q;
  loop_t [MaxDepth-1:0] loops_q;

  // An instruction's steps.
  address_t a_q, b_q, stride_a_q, stride_b_q;
  logic [15:0] left_q;
  logic last_time, last_step, begins, finishes, goes_back, reads_b;
  code_e opcode;

  assign opcode = code_e'(instruction_q.code);
  assign last_time = left_q == 1;
  assign reads_b = step_o.work == Hold || step_o.work == Divisor;
  assign last_step = last_time && step_o.work != Hold && step_o.work != Dividend;
  assign address_o = reads_b ? b_q : a_q;
  assign input_address_o = b_q;
  assign has_result_o = last_step && step_o.work inside {Sweep, Divisor, Radicand};

  assign begins = passes_q != 0 && step_o.work == Rest;
  assign goes_back = begins && opcode == End && loops_q[0].left != 1;
  assign finishes = begins ? opcode == Repeat || opcode == End : taken_i && last_step;
  assign pass_done_o = finishes && !goes_back && place_q == last_q;
  assign place_d = goes_back ? loops_q[0].body : pass_done_o ? '0 : finishes ? place_q + 1'b1 : place_q;

  assign can_start_o = waiting_q == 0;
  assign busy_o = passes_q != 0 || waiting_q != 0;

  always_ff @(posedge clk_i) begin
    if (write_i) begin
      fields[place_i] <= instruction_i[95:16];
      opcodes[place_i] <= instruction_i.code[3:0];
      last_q <= place_i;
    end
    instruction_q <= {fields[place_d], 16'(opcodes[place_d])};
    place_q <= place_d;

    if (pass_done_o) passes_q <= passes_q - 1'b1;
    if (passes_q == 0) {passes_q, waiting_q} <= {waiting_q, 16'd0};
    if (start_i) waiting_q <= passes_i;
    if (rst_i) {passes_q, waiting_q, place_q} <= '0;
  end

  function automatic work_e first_work();
    case (opcode)
      Add, Subtract:         return instruction_q.b.shared ? Multiply : Hold;
      RoundOnly, RoundTotal: return Sweep;
      Divide:                return Dividend;
      Root:                  return Radicand;
      default:               return Rest;
    endcase
  endfunction

  always_ff @(posedge clk_i) begin
    if (begins) begin
      automatic address_t a = address_t'(resolve(instruction_q.a[14:0], indices_q));
      step_o <= '{
          work: first_work(),
          negate: opcode == Subtract,
          from_input: instruction_q.b.shared,
          with_total: opcode == RoundTotal,
          total: a[$bits(step_o.total)-1:0],
          lane: '0
      };
      a_q <= a;
      b_q <= address_t'(resolve(instruction_q.b[14:0], indices_q));
      to_o <= address_t'(resolve(instruction_q.to[14:0], indices_q));
      to_output_o <= instruction_q.to.shared;
      stride_a_q <= address_t'(instruction_q.stride_a);
      stride_b_q <= address_t'(instruction_q.stride_b);
      case (opcode)
        Add, Subtract: left_q <= instruction_q.to;
        Divide, Root:  left_q <= 16'(Lanes);
        default:       left_q <= 16'd1;
      endcase
    end else if (taken_i) begin
      case (step_o.work)
        Hold:     step_o.work <= Multiply;
        Dividend: step_o.work <= Divisor;
        default: begin
          left_q <= left_q - 1'b1;
          a_q <= a_q + stride_a_q;
          b_q <= b_q + stride_b_q;
          step_o.lane <= step_o.lane + 1'b1;
          if (last_step) step_o.work <= Rest;
          else if (step_o.work == Divisor) step_o.work <= Dividend;
          else if (step_o.work == Multiply && !step_o.from_input) step_o.work <= Hold;
        end
      endcase
    end
    if (rst_i) step_o.work <= Rest;
  end

  always_ff @(posedge clk_i) begin
    if (begins && opcode == Repeat) begin
      loops_q[MaxDepth-1:1] <= loops_q[MaxDepth-2:0];
      loops_q[0] <= '{
          body: place_q + 1'b1,
          left: instruction_q.to,
          steps: {instruction_q.stride_a[12:0], instruction_q.b.address, instruction_q.a.address},
          outside: indices_q
      };
    end else if (goes_back) begin
      loops_q[0].left <= loops_q[0].left - 1'b1;
      for (int r = 0; r < 3; r++) indices_q[r] <= indices_q[r] + loops_q[0].steps[r];
    end else if (begins && opcode == End) begin
      loops_q[MaxDepth-2:0] <= loops_q[MaxDepth-1:1];
      indices_q <= loops_q[0].outside;
    end
    if (rst_i) indices_q <= '0;
  end
endmodule

`default_nettype wire
