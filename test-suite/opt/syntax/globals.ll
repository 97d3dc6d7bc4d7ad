; Variables come first, then aliases, then functions; each may be used before it is defined.
; RUN: opt -S %s | FileCheck %s --match-full-lines

; CHECK:      $group = comdat largest
; CHECK:      @table = private unnamed_addr constant [2 x ptr] [ptr @later, ptr @0], section ".tables", align 16
; CHECK-NEXT: @0 = internal thread_local(initialexec) global i8 0
; CHECK-NEXT: @far = external hidden addrspace(3) global i32
; CHECK-NEXT: @shared = weak_odr dso_local global i8 1, comdat($group)
; CHECK:      @other_name = weak alias void (), ptr @later
; CHECK:      define linkonce_odr void @later() local_unnamed_addr section ".hot" align 32 gc "shadow-stack" {
$group = comdat largest
@other_name = weak alias void (), ptr @later
@table = private unnamed_addr constant [2 x ptr] [ptr @later, ptr @4], align 16, section ".tables"
define linkonce_odr void @later() local_unnamed_addr align 32 section ".hot" gc "shadow-stack" {
  ret void
}
@4 = internal dso_local thread_local(initialexec) global i8 0
@far = external hidden addrspace(3) global i32
@shared = weak_odr dso_local global i8 1, comdat($group)
