; A label among the operands of an invoke would count as one of its edges.
; RUN: not opt %s 2>&1 | FileCheck %s

define void @f() personality ptr null {
; CHECK: :[[@LINE+1]]:3: error: a label cannot be an argument
  invoke void @f() [ "tag"(label %next) ] to label %next unwind label %pad
next:
  ret void
pad:
  landingpad i8 cleanup
  ret void
}
