; RUN: opt -S %s | FileCheck %s

%node = type { i32, [4 x i8] }

; CHECK-LABEL: @addresses(
; CHECK-NEXT:    [[ARRAY:%.*]] = alloca %node, i64 %n, align 16, addrspace(5)
; CHECK-NEXT:    [[BYTE:%.*]] = getelementptr inbounds nuw %node, ptr addrspace(5) [[ARRAY]], i64 %n, i32 1, i8 3
; CHECK-NEXT:    [[FLAT:%.*]] = addrspacecast ptr addrspace(5) [[BYTE]] to ptr
; CHECK-NEXT:    [[MANY:%.*]] = getelementptr nusw i8, ptr [[FLAT]], <2 x i64> %offsets
; CHECK-NEXT:    ret <2 x ptr> [[MANY]]
define <2 x ptr> @addresses(i64 %n, <2 x i64> %offsets) {
  %array = alloca %node, i64 %n, align 16, addrspace(5)
  %byte = getelementptr nuw nusw inbounds %node, ptr addrspace(5) %array, i64 %n, i32 1, i8 3
  %flat = addrspacecast ptr addrspace(5) %byte to ptr addrspace(0)
  %many = getelementptr nusw i8, ptr %flat, <2 x i64> %offsets
  ret <2 x ptr> %many
}
